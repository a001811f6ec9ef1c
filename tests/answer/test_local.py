from dataclasses import replace

import pytest

from vtgraph.errors import UsageError

MORE = "We will now go through all of it, step by step, so that you can all see how it is done."


@pytest.fixture
def models(models, small):
    return replace(models, local_llm=small)


@pytest.fixture
def course(library, transcript):
    def lesson(name, *texts):
        return transcript(name, *(f"{text} {MORE}" for text in texts))

    plants = ["Photosynthesis makes sugar.", "It needs sunlight.", "Roots drink.", "Seeds sleep."]
    files = [
        lesson("botany-10.srt", "Photosynthesis feeds all animals.", "Cows eat grass."),
        lesson("botany-2.srt", *plants),
        lesson("space.srt", "A supernova gives off neutrinos.", "It needs a heavy star."),
    ]
    library.add(files, scene_seconds=120)
    return library


def test_sources_come_first_and_only_supported_sentences_are_shown(course, small):
    small.answer, events = "It gives off neutrinos. It was first seen by Kepler in 1604.", []
    ask = {"on_sources": events.append, "on_text": events.append}
    answer = course.ask("What does a supernova give off?", speech_in_prompts=False, **ask)
    assert events == [list(answer.sources), "It gives off neutrinos [1]."]
    assert answer.sources[0].video == answer.citations[0].video == "space.srt"
    assert answer.unsupported == ("It was first seen by Kepler in 1604.",) and not answer.unsure

    small.answer = "It needs a heavy star."
    followed = course.ask("What does it need?", after=answer)
    assert [c.video for c in followed.citations] == ["space.srt"]
    assert "sunlight" not in small.requests[-1].text and "supernova give" in small.requests[-1].text
    course.ask("What do cows eat?", after=followed)
    assert "supernova" not in small.requests[-1].text

    small.answer = "We will go through it step by step."
    assert course.ask("What does a supernova give off?").unsure

    # The words occur, so it is not known that the videos lack the answer.
    for small.answer in ("NOT_IN_LIBRARY", "Kepler saw it."):
        unsure = course.ask("What is a supernova?")
        assert (unsure.found, unsure.unsure, unsure.text[:19]) == (
            False,
            True,
            "vtgraph cannot tell",
        )
    assert "word for word" in small.requests[-1].text
    calls, absent = small.work, course.ask("Who won the cricket championship?")
    assert (absent.text, absent.unsure, small.work) == ("The videos do not say.", False, calls)
    assert course.ask("What do cows eat?", mode="quotations").mode == "quotations"
    assert course.ask("What do cows eat?", answer_model="off").mode == "quotations"
    with pytest.raises(UsageError, match="larger"):
        course.ask("Why?", mode="agent")

    small.answer = "Answer: B\nThey like it."
    choice = course.ask("What do cows eat?", options=["Fish", "Grass"])
    assert (choice.choice, choice.unsure) == ("B", True) and "guess" in choice.text


def test_questions_about_whole_videos_chapters_and_the_first_place(course, small):
    def videos(answer):
        return list(dict.fromkeys(citation.video for citation in answer.citations))

    inside = course.ask("What is in botany-2.srt?")
    assert inside.text.startswith("small sums up 2 topics. [1]\n- 0:00 On photosynthesis: ")
    assert videos(course.ask("Summarise the botany course")) == ["botany-2.srt", "botany-10.srt"]
    assert len(videos(course.ask("Summarise the videos", after=inside))) == 3
    assert videos(course.ask("Summarise this video", after=inside)) == ["botany-2.srt"]

    small.answer = "Roots drink."
    assert course.ask("Summarise chapter 2 of botany-2.srt").citations[0].start >= 120
    assert "sunlight" not in small.requests[-1].text
    with pytest.raises(UsageError, match="has 2 chapter"):
        course.ask("Summarise chapter 3 of botany-2.srt")

    small.answer = "botany-10.srt tells of photosynthesis. space.srt tells of a supernova."
    compared = course.ask("Compare botany-10.srt and space.srt")
    assert videos(compared) == ["botany-10.srt", "space.srt"]

    small.answer = "Photosynthesis feeds all animals."
    last = course.ask("What does photosynthesis feed?")
    for first in (
        course.ask("Where is photosynthesis first explained?"),
        course.ask("Where was this first explained?", after=course.ask("What is photosynthesis?")),
    ):
        assert first.text.startswith("It is first explained in botany-2.srt 0:05")
    assert videos(last) == ["botany-10.srt"]
