"""`vtgraph entities`: the commands on the people, things and terms that the videos share."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vtgraph.cli import options
from vtgraph.cli.opening import open_library
from vtgraph.cli.output import count, say, say_result, say_table, say_wrapped, span, warn
from vtgraph.text import shorten
from vtgraph.times import clock

if TYPE_CHECKING:
    from vtgraph.tree.entities import Entity, EntityDetail, Relation

app = typer.Typer(invoke_without_command=True, rich_markup_mode=None)
Name = Annotated[str, Argument(metavar="ENTITY", help="Any of its names, or its id.")]
Video = Annotated[str | None, Option(help="A video's name, path or id.")]
Kind = Annotated[str | None, Option("--type", help="Such as person, place or concept.")]
Limit = Annotated[int, Option(min=1, help="How many to print.")]


@app.callback()
def by_default(
    context: typer.Context,
    kind: Kind = None,
    video: Video = None,
    limit: Limit = 50,
    as_json: options.AsJson = False,
) -> None:
    """List, show, merge and split entities. Alone, it lists them."""
    if not context.invoked_subcommand:
        list_entities(context, None, kind, video, limit, as_json)


@app.command("list")
def list_entities(
    context: typer.Context,
    matching: Annotated[str | None, Argument(help="Part of a name.")] = None,
    kind: Kind = None,
    video: Video = None,
    limit: Limit = 50,
    as_json: options.AsJson = False,
) -> None:
    """List entities, the most mentioned first."""
    with open_library(context) as library:
        found = library.entities(matching, type=kind, video=video, limit=limit)
    say_result(found, as_json, _say_entities)


@app.command()
def show(
    context: typer.Context,
    name: Name,
    video: Video = None,
    limit: Limit = 20,
    as_json: options.AsJson = False,
) -> None:
    """Show an entity's aliases, its relations, and where it comes up."""
    with open_library(context) as library:
        entity = library.entity(name, video=video)
    say_result(entity, as_json, partial(_say_entity, limit))


@app.command()
def path(context: typer.Context, name: Name, other: Name, as_json: options.AsJson = False) -> None:
    """Show a shortest chain of relations between two entities."""
    with open_library(context) as library:
        chain = library.entity_path(name, other)
    say_result(chain, as_json, _say_relations)
    if not (chain or as_json):
        warn("No chain of up to six relations joins them.")


@app.command()
def merge(
    context: typer.Context,
    names: Annotated[list[str], Argument(metavar="ENTITY...", help="Two or more names or ids.")],
    as_json: options.AsJson = False,
) -> None:
    """Make entities one. Later builds keep them so."""
    with open_library(context) as library:
        entity = library.merge_entities(*names)
    say_result(entity, as_json, f"Merged: {_headline(entity)}")


@app.command()
def split(
    context: typer.Context,
    name: Name,
    alias: Annotated[str | None, Argument(help="The name to take out of it.")] = None,
    video: Annotated[str | None, Option(help="Take out only this video's mentions.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Make an alias, or one video's mentions, an entity of its own. Later builds keep it so."""
    with open_library(context) as library:
        entity = library.split_entity(name, alias=alias, video=video)
    say_result(entity, as_json, f"Split off: {_headline(entity)}")


def _headline(entity: Entity) -> str:
    also = f", also {', '.join(entity.aliases)}" if entity.aliases else ""
    spread = f"{count(entity.mentions, 'event')} of {count(entity.videos, 'video')}"
    return f"{entity.name} ({entity.type}{also}), in {spread}  {entity.id}"


def _say_relations(relations: Sequence[Relation]) -> None:
    for each in relations:
        notes = [f"weight {each.weight}"] if each.weight else []
        if each.inferred:
            notes.append("inferred" + (f" through {', '.join(each.via)}" if each.via else ""))
        notes += [f"{moment.video} {clock(moment.start)}" for moment in each.spans[:2]]
        say(f"  {each.source} -{each.type.replace('_', ' ')}-> {each.target}  ({'; '.join(notes)})")


def _say_entities(found: list[Entity]) -> None:
    rows = (
        [e.name, e.type, str(e.mentions), str(e.videos), shorten(", ".join(e.aliases), 40), e.id]
        for e in found
    )
    if found:
        say_table(["NAME", "TYPE", "EVENTS", "VIDEOS", "ALSO", "ID"], rows)
    else:
        warn("No entities.")


def _say_entity(limit: int, entity: EntityDetail) -> None:
    say(_headline(entity))
    say_wrapped(entity.description, 2)
    if entity.relations:
        say("\nrelations" + (f" (the first {limit})" if entity.relations[limit:] else ""))
    _say_relations(sorted(entity.relations, key=lambda r: r.type == "occurs_with")[:limit])
    say("\ntimeline" + (f" (the first {limit})" if entity.timeline[limit:] else ""))
    for each in entity.timeline[:limit]:
        say(f"  {each.video}  {span(each.start, each.end)}  {shorten(each.description, 160)}")
