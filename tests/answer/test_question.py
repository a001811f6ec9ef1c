import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtgraph.answer.question import Question


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("what is on the slide at minute 15?", [(900, 900)]),
        ("What happens at 1:02:03 and between 2:00 and 3:30?", [(3723, 3723), (120, 210)]),
        ("What is said two minutes in?", [(120, 120)]),
        ("around the 90 second mark", [(90, 90)]),
        ("Summarize the last 5 minutes", [(3700, 4000)]),
        ("Who appears at the end of the video?", [(3940, 4000)]),
        ("第十五分钟的幻灯片上是什么？", [(900, 900)]),
        ("2分30秒的时候说了什么", [(150, 150)]),
        ("at\xa0minute\xa02 or １２：３０", [(120, 120), (750, 750)]),
        ("at minute 90", []),
        ("Why a five-minute screencast at the end of term?", []),
    ],
)
def test_times(text, spans):
    assert Question.parse(text).times(4000) == spans


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Which?\n(A) cat\n(B) plan B. Or not", ()),
        ("Which? A. cat B. plan B. Or not", ()),
        ("Which?", ["A. cat", "B. plan B. Or not"]),
        ("Which?", ["cat", "plan B. Or not"]),
    ],
)
def test_options(text, options):
    assert Question.parse(text, options) == Question("Which?", ("cat", "plan B. Or not"))


def test_other_intents():
    assert not Question.parse("Was it vitamin A. Or vitamin B. Tell me").options
    for text in ("What is this video about?", "Summarise the main points", "总结一下这个视频"):
        assert Question(text).wants_summary and not Question(text).subject()
    assert Question("Summarize the budget debate").subject() == ["budget", "debate"]
    for text in ('How often is "big data" said?', "How many times does he say big data?"):
        assert Question(text).counted == "big data"


@given(
    st.lists(st.sampled_from([*"第十两9:.?A \n", "minute ", "分", "at ", "1:30", "last ", "B. "]))
)
def test_any_question_can_be_read(pieces):
    question = Question.parse("x" + "".join(pieces))
    assert all(0 <= start <= end <= 600 for start, end in question.times(600))


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("How often do they say I should water tomatoes?", None),
        ("How many times does she say to stir the sauce?", None),
        ("How often do they say that the bus runs?", None),
        ("How often do they say tomatoes need water?", None),
        ("How often does he use fertiliser?", None),
        ("How often does the comet appear?", None),
        ("How often should I run 'git gc'?", None),
        ('How often does "the night bus" run?', None),
        ("How often don't they say it's wise to prune the growers' vines?", None),
        ("他说“浇水”一周要几次？", None),
        ('How often do they say "I should water tomatoes"?', "I should water tomatoes"),
        ("How many times does he say you know in talk.mp4?", "you know"),
        ("How often is the word tomato used?", "tomato"),
        ("How often do they use the term machine learning?", "machine learning"),
        ("How many times are tomatoes mentioned?", "tomatoes"),
        ("How often does Paris come up?", "Paris"),
        ("“机器学习”出现了几次？", "机器学习"),
        ("他提到多少次“天气”？", "天气"),
    ],
)
def test_only_a_question_about_words_is_counted(text, phrase):
    assert Question.parse(text).counted == phrase
