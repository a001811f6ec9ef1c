// Calls the server's API. The token comes in the link, and is kept for this origin alone.

export function takeToken() {
  const [, token] = location.hash.match(/^#token=([\w-]+)$/) ?? [];
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", "#/");
}

const token = () => localStorage.getItem("token") ?? "";
const UNREACHABLE = "The server does not answer. Is `vtgraph serve` still running?";

export function withQuery(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const mediaAddress = (path, query) => withQuery(`/api${path}`, { ...query, token: token() });
export const momentLink = (videoId, time) => withQuery(`#/video/${videoId}`, { t: time && +time.toFixed(2) });

async function request(path, { query, headers, ...options } = {}) {
  const response = await fetch(withQuery(`/api${path}`, query), {
    ...options,
    headers: { ...headers, authorization: `Bearer ${token()}` },
  }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(UNREACHABLE);
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail ?? "The server failed. Its terminal says why.");
}

export const get = async (path, query, signal) => (await request(path, { query, signal })).json();

export async function post(path, options) {
  const headers = { "content-type": "application/octet-stream" };
  return (await request(path, { method: "POST", headers, ...options })).json();
}

/** Yields each JSON line of the reply as it arrives. */
export async function* stream(path, body) {
  const headers = { "content-type": "application/json" };
  const response = await request(path, { method: "POST", headers, body: JSON.stringify(body) });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** Uploads a file with XMLHttpRequest, because fetch reports no progress. */
export function upload(path, file, onShare) {
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.open("PUT", withQuery(`/api${path}`, { name: file.name }));
    xhr.setRequestHeader("authorization", `Bearer ${token()}`);
    xhr.responseType = "json";
    xhr.upload.onprogress = (event) => onShare(event.loaded / event.total);
    xhr.onerror = () => reject(new Error(`${file.name} could not be sent.`));
    xhr.onload = () => (xhr.status < 300 ? resolve() : reject(new Error(xhr.response?.detail)));
    xhr.send(file);
  });
}
