"""Media that the tests make for themselves."""

import io
from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

TALK_SHOTS = [(0, "red"), (20, "green"), (52, "blue"), (90, "yellow"), (110, "purple")]
TALK_SECONDS = 130
TALK_CUES = [
    (1, 19, "Welcome to the talk about volcanoes."),
    (26, 50, "Penguins huddle together for warmth."),
    (57, 88, "机器学习改变了天气预报。"),
    (95, 128, "The train leaves at 12:30 from platform a/b."),
]


def write_video(
    path,
    draw,
    seconds,
    *,
    fps=5,
    codec="libx264",
    options=None,
    sound=False,
    start=0,
    rotation=0,
    mirrored=False,
    pix_fmt="yuv420p",
    pixel_shape=None,
    container_options=None,
):
    """`draw` gives the picture at a time."""
    with av.open(path, "w", container_options=container_options or {}) as file:
        stream = file.add_stream(codec, fps, options or {})
        stream.width, stream.height = draw(0).size
        stream.pix_fmt = pix_fmt
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        if pixel_shape:
            stream.codec_context.sample_aspect_ratio = pixel_shape
        audio = file.add_stream("aac", 8000, layout="mono") if sound else None
        for index in range(round(seconds * fps)):
            frame = av.VideoFrame.from_image(draw(index / fps))
            frame.pts, frame.time_base = index + start * fps, Fraction(1, fps)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
        if audio:
            _mux_tone(file, audio, seconds)
    return path


def write_audio(path, seconds, codec="pcm_s16le"):
    with av.open(path, "w") as file:
        _mux_tone(file, file.add_stream(codec, 8000, layout="mono"), seconds)
    return path


def _mux_tone(file, stream, seconds):
    tone = np.sin(np.arange(round(seconds * 8000), dtype=np.float32) / 4)[None] / 4
    frame = av.AudioFrame.from_ndarray(tone, "flt", "mono")
    frame.sample_rate, frame.pts = 8000, 0
    file.mux(stream.encode(frame))
    file.mux(stream.encode())


def write_tracks(path, tracks, *, subtitles=(), metadata=None, chapters=()):
    """A track is its channels at 8 kHz and its tags. Subtitles are an SRT's bytes and tags."""
    with av.open(path, "w") as file:
        file.metadata.update(metadata or {})
        ends = [*(start for start, _ in chapters[1:]), len(tracks[0][0][0]) // 8000]
        file.set_chapters(
            [
                {"id": i + 1, "start": start, "end": end, "time_base": Fraction(1)}
                | {"metadata": {"title": title}}
                for i, ((start, title), end) in enumerate(zip(chapters, ends, strict=False))
            ]
        )
        layouts = ["mono" if len(channels) == 1 else "stereo" for channels, _ in tracks]
        sounds = [file.add_stream("flac", 8000, layout=layout) for layout in layouts]
        sources = [av.open(io.BytesIO(data), format="srt") for data, _ in subtitles]
        texts = [
            file.add_stream_from_template(source.streams[0], opaque=True) for source in sources
        ]
        for stream, (_, tags) in zip(sounds + texts, [*tracks, *subtitles], strict=True):
            stream.metadata.update(tags)
        for stream, layout, (channels, _) in zip(sounds, layouts, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(np.array(channels, np.float32), "fltp", layout)
            frame.sample_rate, frame.pts = 8000, 0
            file.mux([*stream.encode(frame), *stream.encode()])
        for source, stream in zip(sources, texts, strict=True):
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.stream = stream
                file.mux(packet)
    return path


def tone(seconds, *spans):
    """Samples at 8 kHz that sound during the spans, or all the time."""
    times = np.arange(seconds * 8000) / 8000
    is_on = sum((start <= times) & (times < end) for start, end in spans or [(0, seconds)])
    return np.sin(times * 2000) * is_on / 4


def moving(time, size=(160, 96)):
    """A picture that is different at every moment, and cheap to predict from the one before."""
    image = Image.linear_gradient("L").resize(size).convert("RGB")
    pen = ImageDraw.Draw(image)
    x = time * 23 % (size[0] - 30)
    pen.ellipse((x, 30, x + 30, 60), "orange")
    pen.text((4, 4), f"{time:.2f}", "white")
    return image


def card(colour):
    image = Image.new("RGB", (160, 96), colour)
    ImageDraw.Draw(image).rectangle((70, 40, 90, 56), "black")
    return image


def talk(path):
    def draw(time):
        return card([colour for start, colour in TALK_SHOTS if start <= time][-1])

    return write_video(path, draw, TALK_SECONDS, fps=2, sound=True, options={"g": "16"})


def screen(lines, size=(1920, 1080), font_size=18, ink="#d0d0d0", paper="#1e1e1e"):
    image = Image.new("RGB", size, paper)
    ImageDraw.Draw(image).multiline_text(
        (12, 12), "\n".join(lines), ink, ImageFont.load_default(font_size)
    )
    return image


def srt(cues):
    def stamp(time):
        return f"{int(time // 3600):02}:{int(time // 60 % 60):02}:{time % 60:06.3f}".replace(
            ".", ","
        )

    return "".join(
        f"{number}\n{stamp(start)} --> {stamp(end)}\n{text}\n\n"
        for number, (start, end, text, *_) in enumerate(cues, start=1)
    )
