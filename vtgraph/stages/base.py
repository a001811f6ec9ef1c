"""What a stage is, what it is told, and how it states its cost."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Literal, get_args

from vtgraph.errors import UsageError
from vtgraph.models.registry import Choice
from vtgraph.settings import Settings
from vtgraph.stages.job import Job, VideoView
from vtgraph.store.lease import Lease
from vtgraph.tree.usage import Usage

Until = Literal["speech", "frames", "captions", "summaries"]


class Skipped(Exception):
    """A stage could do nothing for a video, which is usable without it. The text says why."""


@dataclass(frozen=True)
class Policy:
    """What one run has been asked to do, and with which models."""

    settings: Settings
    models: Mapping[str, Choice]
    """By role. A role that has no model in this run is left out."""
    until: Until = "summaries"
    subtitles: Path | None = None
    replan: bool = False
    attach_to: str | None = None
    """The id of the imported video whose file is being added."""
    replaces: bool = True
    """True if a named model redoes other models' sound work. In a repair it does not."""
    only: frozenset[str] | None = None
    """The ids of the nodes whose Cards may be written, if not all."""

    def __post_init__(self) -> None:
        if self.until not in get_args(Until):
            raise UsageError(f"`until` must be one of {', '.join(get_args(Until))}.")

    def without(self, *roles: str) -> Policy:
        """Return the same policy with no model in these roles."""
        return replace(self, models={k: v for k, v in self.models.items() if k not in roles})

    def reaches(self, until: Until) -> bool:
        """True if the run goes as far as this."""
        return get_args(Until).index(until) <= get_args(Until).index(self.until)


@dataclass(frozen=True)
class Cost:
    """What some work is expected to take."""

    seconds: float = 0
    """On two cores without bfloat16."""
    usage: Usage = Usage()  # noqa: RUF009 - it is frozen
    """Of hosted models."""
    models: frozenset[Choice] = frozenset()

    @classmethod
    def of(cls, model: Choice, seconds: float = 0, usage: Usage | None = None) -> Cost:
        """Return the cost of using a model. The usage counts only if the model is hosted."""
        return cls(seconds, model.billed(usage or Usage()), frozenset([model]))

    def __add__(self, other: Cost) -> Cost:
        usage = self.usage + other.usage
        return Cost(self.seconds + other.seconds, usage, self.models | other.models)


class Stage[Work](ABC):
    """One step of indexing. Write it as a dataclass, whose fields name what it uses.

    The runner fills each field from the `Pipeline` attribute of that name.
    """

    name: ClassVar[str]
    """For progress, the forecast and the log."""
    until: ClassVar[Until] = "captions"
    """The first value of `--until` that includes it."""
    has_own_issues: ClassVar[bool] = False
    """True if the checks of `repair` find its missing work. If not, `repair` asks `due`."""

    @abstractmethod
    def due(self, video: VideoView) -> Sequence[Work]:
        """Return what is left to do for the video. It only reads."""

    @abstractmethod
    def cost(self, work: Sequence[Work], video: VideoView) -> Cost:
        """Return what `run` would take, without paying or storing anything.

        If later stages build on this one, also change `video`, in memory, as `run` would leave it.
        """

    @abstractmethod
    def run(self, work: Sequence[Work], job: Job, lease: Lease) -> None:
        """Do the work, and store it a little at a time, so that an interruption loses little."""

    def finish(self) -> None:  # noqa: B027 - most stages leave nothing running
        """Wait for the work that `run` has left running in the background."""

    def abort(self, error: BaseException) -> None:  # noqa: B027
        """End the background work, because the run is stopping with this error."""
