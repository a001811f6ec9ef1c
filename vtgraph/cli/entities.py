"""`vtgraph entities`: the people, things and terms that the videos share."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vtgraph.cli.output import count, say, say_json, say_table, say_wrapped, span, warn
from vtgraph.cli.shared import AsJson, open_existing
from vtgraph.text import shorten
from vtgraph.times import clock

if TYPE_CHECKING:
    from vtgraph.tree.entities import Entity, Relation

entities = typer.Typer(invoke_without_command=True, rich_markup_mode=None)
Name = Annotated[str, Argument(metavar="ENTITY", help="Any of its names, or its id.")]
Video = Annotated[str | None, Option(help="A video's name, path or id.")]
Kind = Annotated[str | None, Option("--type", help="Such as person, place or concept.")]
Limit = Annotated[int, Option(min=1, help="How many to print.")]


@entities.callback()
def by_default(
    context: typer.Context,
    kind: Kind = None,
    video: Video = None,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List, show, merge and split entities. Alone, it lists them."""
    if not context.invoked_subcommand:
        list_entities(context, None, kind, video, limit, as_json)


@entities.command("list")
def list_entities(
    context: typer.Context,
    matching: Annotated[str | None, Argument(help="Part of a name.")] = None,
    kind: Kind = None,
    video: Video = None,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List entities, the most mentioned first."""
    with open_existing(context) as library:
        found = library.entities(matching, type=kind, video=video, limit=limit)
    if as_json:
        return say_json(found)
    if not found:
        return warn("No entities.")
    rows = (
        [e.name, e.type, str(e.mentions), str(e.videos), shorten(", ".join(e.aliases), 40), e.id]
        for e in found
    )
    return say_table(["NAME", "TYPE", "EVENTS", "VIDEOS", "ALSO", "ID"], rows)


@entities.command()
def show(
    context: typer.Context,
    name: Name,
    video: Video = None,
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """Show an entity's aliases, its relations, and where it comes up."""
    with open_existing(context) as library:
        entity = library.entity(name, video=video)
    if as_json:
        return say_json(entity)
    say(_headline(entity))
    say_wrapped(entity.description, 2)
    if entity.relations:
        say("\nrelations" + (f" (the first {limit})" if entity.relations[limit:] else ""))
    for relation in sorted(entity.relations, key=lambda r: r.type == "occurs_with")[:limit]:
        _say_relation(relation)
    say("\ntimeline" + (f" (the first {limit})" if entity.timeline[limit:] else ""))
    for each in entity.timeline[:limit]:
        say(f"  {each.video}  {span(each.start, each.end)}  {shorten(each.description, 160)}")
    return None


@entities.command()
def path(context: typer.Context, name: Name, other: Name, as_json: AsJson = False) -> None:
    """Show a shortest chain of relations between two entities."""
    with open_existing(context) as library:
        chain = library.entity_path(name, other)
    if as_json:
        return say_json(chain)
    for relation in chain:
        _say_relation(relation)
    return None if chain else warn("No chain of up to six relations joins them.")


@entities.command()
def merge(
    context: typer.Context,
    names: Annotated[list[str], Argument(metavar="ENTITY...", help="Two or more names or ids.")],
    as_json: AsJson = False,
) -> None:
    """Make entities one. Later builds keep them so."""
    with open_existing(context) as library:
        entity = library.merge_entities(*names)
    say_json(entity) if as_json else say(f"Merged: {_headline(entity)}")


@entities.command()
def split(
    context: typer.Context,
    name: Name,
    alias: Annotated[str | None, Argument(help="The name to take out of it.")] = None,
    video: Annotated[str | None, Option(help="Take out only this video's mentions.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make an alias, or one video's mentions, an entity of its own. Later builds keep it so."""
    with open_existing(context) as library:
        entity = library.split_entity(name, alias=alias, video=video)
    say_json(entity) if as_json else say(f"Split off: {_headline(entity)}")


def _headline(entity: Entity) -> str:
    also = f", also {', '.join(entity.aliases)}" if entity.aliases else ""
    spread = f"{count(entity.mentions, 'event')} of {count(entity.videos, 'video')}"
    return f"{entity.name} ({entity.type}{also}), in {spread}  {entity.id}"


def _say_relation(relation: Relation) -> None:
    notes = [f"weight {relation.weight}"] if relation.weight else []
    if relation.inferred:
        notes.append("inferred" + (f" through {', '.join(relation.via)}" if relation.via else ""))
    notes += [f"{each.video} {clock(each.start)}" for each in relation.spans[:2]]
    kind = relation.type.replace("_", " ")
    say(f"  {relation.source} -{kind}-> {relation.target}  ({'; '.join(notes)})")
