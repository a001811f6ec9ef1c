"""Made-up speech that goes from topic to topic."""

from itertools import cycle
from random import Random

from vtgraph.tree.speech import Cue

TOPICS = {
    "en": (
        "The {} and the {} belong with the {}.",
        "glacier valley moraine snow ridge avalanche crevasse summit boulder frost slope lake",
        "bread dough oven flour yeast crust butter loaf grain salt baker kitchen",
        "violin orchestra melody chord rhythm concert piano singer tempo flute opera drum",
    ),
    "es": (
        "El {} y el {} son de un {}.",
        "glaciar valle hielo monte risco alud barranco pico peñasco frío cerro lago",
        "pan horno trigo azúcar aceite queso molino grano huevo fuego cuchillo plato",
        "violín coro ritmo acorde concierto piano cantante compás tambor teatro baile tono",
    ),
    "zh": (
        "{}，{}，还有{}。",
        "冰川 山谷 积雪 山脊 雪崩 裂缝 山顶 岩石 霜冻 斜坡 湖泊 河流",
        "面包 面团 烤箱 面粉 酵母 黄油 谷物 食盐 厨师 厨房 鸡蛋 牛奶",
        "提琴 乐队 旋律 和弦 节奏 音乐 钢琴 歌手 速度 长笛 歌剧 舞台",
    ),
}


def lecture(*seconds, language="en"):
    """A sentence every five seconds, on each topic in turn for so many seconds."""
    (form, *topics), random, cues, start = TOPICS[language], Random(0), [], 0
    for length, words in zip(seconds, cycle(topics), strict=False):
        for time in range(start, start := start + length, 5):
            cues.append(Cue(time, time + 5, form.format(*random.sample(words.split(), 3))))
    return cues
