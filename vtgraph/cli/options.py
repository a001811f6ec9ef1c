"""The arguments and options that several commands take.

`open_library` passes on each parameter that has the name of a setting, such as `vlm` or `budget`.
"""

from typing import Annotated, Literal

from typer import Argument, Option

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
VideoName = Annotated[str, Argument(metavar="VIDEO", help="A file name, a path or an id.")]
OneOrAll = Annotated[
    str | None, Argument(metavar="[VIDEO]", help="A name, a path or an id. Default: all.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would happen; change nothing.")]
InVideos = Annotated[
    list[str] | None, Option(help="Only this video: a name, path or id. Repeatable.")
]
WithTags = Annotated[
    list[str] | None, Option("--tag", help="Only videos with this tag. Repeatable.")
]
RecordedFrom = Annotated[
    str | None, Option(metavar="DATE", help="Only videos recorded on this day or later.")
]
RecordedTo = Annotated[
    str | None, Option(metavar="DATE", help="Only videos recorded on this day or earlier.")
]
AnswerMode = Annotated[
    Literal["fast", "thorough", "agent", "quotations"],
    Option(help="One call, four, a loop of tools, or no model."),
]
AnswerModel = Annotated[
    str | None, Option("--llm", help="A hosted model to answer, or off. Default: the local one.")
]
LocalModel = Annotated[
    str | None, Option(help="The local language model: a Hugging Face name, a folder, or off.")
]
VisionModel = Annotated[str | None, Option(help="A hosted vision model to inspect frames.")]
WritingModel = Annotated[str | None, Option(help="A hosted vision model to write the Cards.")]
TextModel = Annotated[str | None, Option(help="A hosted text model, or off. Default: the --vlm.")]
PriceIn = Annotated[float | None, Option(help="The price of a million tokens in.")]
PriceOut = Annotated[float | None, Option(help="The price of a million tokens out.")]
BaseUrl = Annotated[
    str | None, Option(metavar="URL", help="Their OpenAI-compatible server. Default: OpenAI.")
]
Budget = Annotated[
    str | None, Option(help="Stop before this: 2.50 in money, '200 calls' or '1M tokens'.")
]
NewTags = Annotated[list[str] | None, Option("--tag", help="Give this tag. Repeatable.")]
Recorded = Annotated[str | None, Option(metavar="DATE", help="The recording date, as 2026-03-31.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what is there.")]
Speaker = Annotated[str | None, Option(metavar="NAME", help="Only what this person says.")]
