"""Reads settings from keywords or flags, then VTGRAPH_* variables, then vtgraph.toml."""

import difflib
import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from vtgraph.decoding import decode
from vtgraph.errors import UsageError
from vtgraph.redaction import add_secret
from vtgraph.tree.plan import PRESETS, DecoderName, Detail, Plan
from vtgraph.tree.usage import Budget

SETTINGS_FILE = "vtgraph.toml"


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError("not a text encoding; try utf-8, gbk or cp1252") from None
    return name


def _without_password(uri: str) -> str:
    if "@" in uri:  # messages show the address
        raise ValueError("the user and the password go in neo4j_user and neo4j_password")
    return uri


def _plain_url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s@?#]+", url := url.strip()):  # messages show the address
        raise ValueError("it should look like http://localhost:8000/v1, with the key set apart")
    return url.rstrip("/").removesuffix("/chat/completions")


def _readable_budget(text: str) -> str:
    Budget.parse(text)
    return text


Url = Annotated[str, AfterValidator(_plain_url)]
Price = Annotated[float | None, Field(ge=0)]
Language = Annotated[
    str, Field(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]+)*$"), AfterValidator(str.lower)
]


class Settings(BaseSettings):
    """docs/settings.md describes each setting. A model is None unless the user named one."""

    model_config = SettingsConfigDict(
        env_prefix="VTGRAPH_", env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    neo4j_uri: Annotated[str, AfterValidator(_without_password)] | None = None
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr = SecretStr("")
    neo4j_database: str | None = None
    maven_mirror: str | None = None
    idle_seconds: float = Field(900, ge=1)
    frames_url: str | None = None
    cluster: str | None = None

    text_model: str | None = None
    image_model: str | None = None
    caption_model: str | None = None
    sound_model: str | None = None
    speaker_model: str | None = None
    local_llm: str | None = None
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")

    base_url: Url | None = None
    api_key: SecretStr | None = None
    vlm: str | None = None
    vlm_base_url: Url | None = None
    vlm_api_key: SecretStr | None = None
    llm: str | None = None
    llm_base_url: Url | None = None
    llm_api_key: SecretStr | None = None
    answer_model: str | None = None
    answer_base_url: Url | None = None
    answer_api_key: SecretStr | None = None
    embedding_model: str | None = None
    embedding_base_url: Url | None = None
    embedding_api_key: SecretStr | None = None
    transcription_model: str | None = None
    transcription_base_url: Url | None = None
    transcription_api_key: SecretStr | None = None
    concurrency: int = Field(16, ge=1, le=256)
    timeout: float = Field(300, gt=0, le=86_400)

    budget: Annotated[str, BeforeValidator(str), AfterValidator(_readable_budget)] | None = None
    price_in: Price = None
    price_out: Price = None
    llm_price_in: Price = None
    llm_price_out: Price = None
    embedding_price: Price = None
    transcription_price: Price = None

    card_language: str | None = Field(None, pattern=r"^[\w -]{2,40}$")
    speech_in_prompts: bool = True
    gleaning: int = Field(0, ge=0, le=10)
    event_frames: int = Field(6, ge=1, le=50)
    batch_frames: int = Field(5, ge=1, le=50)
    frame_speech_seconds: float = Field(5, ge=0)
    look_alike: float = Field(0.85, ge=0, le=1)
    image_side: int = Field(768, ge=64)
    max_tokens: int | None = Field(None, ge=16)

    answer_tokens: int = Field(8000, ge=1000)
    local_answer_tokens: int = Field(1000, ge=200, le=8000)
    agent_steps: int = Field(8, ge=1, le=100)
    agent_tokens: int = Field(60_000, ge=2000)
    inspect_frames: int = Field(15, ge=1, le=100)

    whisper: str | None = None
    language: Language | None = None
    screen_language: Language | None = None
    vocabulary: str | None = None
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    speakers: Annotated[int, Field(ge=1, le=100)] | Literal["auto", "off"] | None = None
    min_coverage: float = Field(0.5, ge=0, le=1)

    decoder: DecoderName | None = None
    detail: Detail | None = None
    sample_rate: float | None = Field(None, ge=0.01, le=30)
    scene_seconds: float | None = Field(None, ge=1)
    event_seconds: float | None = Field(None, ge=1)
    sensitivity: float | None = Field(None, gt=0)
    min_frame_gap: float | None = Field(None, ge=0)

    @field_validator("detail", "decoder", "device", "whisper", "speakers", mode="before")
    @classmethod
    def _lower_keyword(cls, value: Any) -> Any:
        """Return a keyword in lower case. A model's name, which has a slash, is left alone."""
        is_keyword = isinstance(value, str) and not {"/", "\\"} & set(value)
        return value.strip().lower() if is_keyword else value

    @model_validator(mode="before")
    @classmethod
    def _switch_off(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Take "off" for `llm` to mean that the local model is off too."""
        off = [name for name in ("llm", "local_llm") if str(values.get(name)).lower() == "off"]
        return values | dict.fromkeys(off) | {"local_llm": "off"} if off else values

    def model_post_init(self, _: object) -> None:
        for value in vars(self).values():
            if isinstance(value, SecretStr):
                add_secret(value.get_secret_value())

    @classmethod
    def load(cls, folder: Path, **given: Any) -> Self:
        in_file = read_settings_file(folder / SETTINGS_FILE)
        return cls._checked(in_file | EnvSettingsSource(cls)() | _without_none(given))

    def replace(self, **given: Any) -> Self:
        return self._checked(self.model_dump(exclude_unset=True) | _without_none(given))

    @classmethod
    def _checked(cls, values: dict[str, Any]) -> Self:
        for name in values.keys() - cls.model_fields.keys():
            close = difflib.get_close_matches(name, cls.model_fields, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise UsageError(f"There is no setting {name!r}.{hint}")
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            reason = problem["msg"].removeprefix("Value error, ")
            raise UsageError(f"Setting {problem['loc'][0]}: {reason}.") from None

    @property
    def parsed_budget(self) -> Budget | None:
        return Budget.parse(self.budget) if self.budget else None

    @property
    def named_plan(self) -> dict[str, Any]:
        """Return the fields of the plan that the user set."""
        return self.model_dump(include=set(Plan.model_fields), exclude_none=True)

    @property
    def plan(self) -> Plan:
        return PRESETS[self.detail or "standard"].model_copy(update=self.named_plan)


def _without_none(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def read_settings_file(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        values = tomllib.loads(decode(path.read_bytes())[0])
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read: {error}.") from None
    for name, value in values.items():
        if isinstance(value, str) and name != "vocabulary" and re.search("[\b\t\n\f\r]", value):
            raise UsageError(f"{path}: put {name} in 'single quotes', which keep its backslashes.")
    return {name.lower().replace("-", "_"): value for name, value in values.items()}


def library_folder(given: str | os.PathLike[str] | None = None) -> Path:
    folder = given or os.environ.get("VTGRAPH_LIBRARY")
    default = platformdirs.user_data_path("vtgraph") / "library"
    return Path(folder or default).expanduser().resolve()


def cache_folder() -> Path:
    """Return the folder for the downloads that all libraries share."""
    folder = os.environ.get("VTGRAPH_CACHE") or platformdirs.user_cache_path("vtgraph")
    return Path(folder).expanduser().resolve()
