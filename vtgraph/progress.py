"""How long work tells its caller where it is, and learns that it should stop."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Event

Activity = str
"""The name of a stage, or of other work that takes a while."""
_DOING: dict[Activity, str] = {
    "download": "Downloading",
    "look": "Looking up",
    "metadata": "Reading the metadata of",
    "motion": "Noting what comes and goes in",
    "screen": "Reading the writing in",
    "start": "Starting",
    "device": "Running",
    "read": "Reading",
    "wait": "Waiting for another process that is building",
    "listen": "Listening to",
    "speech": "Indexing the words of",
    "voices": "Telling apart the voices of",
    "people": "Linking the speakers of",
    "vectors": "Making the vectors of",
    "plan": "Planning the tree of",
    "scan": "Scanning",
    "frames": "Reading the frames of",
    "captions": "Captioning",
    "cards": "Writing the Cards of",
    "titles": "Naming the chapters of",
    "sounds": "Hearing the sounds of",
    "entities": "Finding the entities of",
    "convert": "Converting, once, the model",
    "summaries": "Summarising",
    "embed": "Making the library's vectors again with",
    "evaluate": "Running the queries of",
    "cluster": "Adding on the cluster at",
    "check": "Checking",
    "supplement": "Looking up facts for",
    "import": "Importing",
    "export": "Exporting",
    "backup": "Backing up",
    "restore": "Restoring",
}


@dataclass(frozen=True)
class Progress:
    """`done` of `total` units of one stage are finished for the file or download `name`.

    The stage `device` is a notice: its `name` says which device a local model uses, and why.
    """

    stage: Activity
    name: str
    done: float
    total: float

    @property
    def doing(self) -> str:
        """What is being done, as words to go before the name."""
        return _DOING.get(self.stage, f"Running {self.stage} on")


ProgressCallback = Callable[[Progress], object]


class Cancelled(Exception):
    """Ends a run early. It never reaches the caller, who gets results that say so."""


@dataclass(frozen=True)
class Reporter:
    """Passes progress to the caller's callback. Each report also checks for cancelling."""

    callback: ProgressCallback | None = None
    cancel: Event | None = None

    def uncancelled(self) -> Reporter:
        return Reporter(self.callback)

    def __call__(self, stage: Activity, name: str, done: float = 0, total: float = 0) -> None:
        if self.callback:
            self.callback(Progress(stage, name, done, total))
        self.check()

    def check(self) -> None:
        """Raise Cancelled if the caller has asked to stop."""
        if self.cancel and self.cancel.is_set():
            raise Cancelled
