import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtgraph.folding import fold
from vtgraph.keywords import searchable
from vtgraph.search.words import marked
from vtgraph.text import language_of

FOUND = [
    ("这台机器的软件需要更新。", "機器"),
    ("請把車停在門口。", "车停在门口"),
    ("Nous visitons l'église de Besançon.", "eglise besancon"),
    ("The cafe is open late.", "café"),
    ("Un thé vert, merci.", "thé"),
    ("वह बहुत मीठा फल है।", "मीठा"),
    ("उसने सब कुछ मिटा दिया।", "मिटा"),
    ("도서관에서 책을 빌렸습니다.", "도서관은"),
    ("대학교도 있고 집이 큽니다.", "집"),
    ("新しいパソコンケースを買った。", "パソコン"),
    ("Open docker_compose.toml first.", "toml"),
    ("Then call parseHttpHeader twice.", "header"),
    ("It cost 1,250,000 in all.", "1250000"),
    ("Es waren 42.000 Leute.", "42000"),
    ("We counted 73000 birds.", "73,000"),
    ("พรุ่งนี้ไปโรงเรียนกัน", "โรงเรียน"),
    ("Clean the spectrophotometer daily.", "spectrophotomoter"),
    ("Then Wojciechowski spoke.", "Wojciechovski"),
]


def test_words_are_found_and_counted_as_people_type_them(library, transcript):
    texts = [*(text for text, _ in FOUND), "The money is in JavaScript."]
    library.add(transcript("all.srt", *texts), until="speech")
    for text, query in FOUND:
        (hit, *_) = library.search(query, channels="keywords")
        assert (hit.text, hit.weak) == (text, False), query
    for text, query in FOUND:
        if query not in ("eglise besancon", "42000"):
            places = (place for count in library.tools.count(query) for place in count.places)
            assert [place.text for place in places] == [text], query
    assert library.search("monkey", channels="keywords") == library.tools.count("Java") == []


def test_entities_are_found_as_people_type_them(library, transcript):
    library.add(transcript("a.srt", *["Then we met Antonín Dvořák in the hall."] * 2))
    wanted = library.entity("Antonín Dvořák").id
    for typed in ("antonin dvorak", "Antonim Dvořák"):
        assert library.entity(typed).id == wanted
    assert [entity.id for entity in library.entities("dvorak")] == [wanted]


def test_plain_english_has_no_other_spellings():
    assert (
        searchable("It's a plain sentence, isn't it? We'll see 3.5 of them.")["spellings"] is None
    )


def test_the_words_that_matched_are_marked():
    pieces = marked("Le théâtre a 15,000 places", "theatre 15000")
    assert [text for text, is_marked in pieces if is_marked] == ["théâtre", "15,000"]


@given(st.text("aÉßİø电腦カｶヴ한किँ़ 1,0٣ᾳ", max_size=12))
def test_folding_twice_changes_nothing_more(text):
    assert fold(fold(text)) == fold(text)


@pytest.mark.parametrize(
    ("text", "language"), [("आज हम पुराने किले की सैर करेंगे ", "hi"), ("Leo tutapika chakula ", "sw")]
)
def test_a_language_is_told_from_its_words(text, language):
    assert language_of(text * 8) == language
