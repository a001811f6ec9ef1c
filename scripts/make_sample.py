"""Draw and narrate vtgraph/sample/harbour.mp4. Needs `pip install piper-tts`.

The voice is Piper's en_US-ljspeech, trained on the public-domain LJ Speech recordings.
"""

from collections.abc import Callable

import av
import numpy as np
from huggingface_hub import hf_hub_download
from PIL import Image, ImageDraw, ImageFont
from piper import PiperVoice

from vtgraph.sample import VIDEO

SIZE, FPS, RATE = (640, 360), 12, 22_050
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
Pen = ImageDraw.ImageDraw


def write(pen: Pen, x: int, y: int, text: str, size: int, colour: str) -> None:
    pen.text((x, y), text, colour, ImageFont.load_default(size))


def title(pen: Pen, _: float) -> None:
    pen.rectangle((0, 0, *SIZE), "#f6f1e4")
    write(pen, 60, 110, "A Day at the Harbour", 52, "#17324d")
    write(pen, 62, 190, "Boats, traffic and tides", 28, "#5a6b7b")


def lighthouse(pen: Pen, _: float) -> None:
    pen.rectangle((0, 0, 640, 240), "#a9d6f5")
    pen.rectangle((0, 240, 640, 360), "#1f6fb2")
    pen.ellipse((70, 30, 130, 90), "#ffd84a")
    pen.ellipse((360, 225, 600, 330), "#5d5a55")
    pen.polygon([(445, 250), (515, 250), (500, 90), (460, 90)], "white")
    for top in (120, 190):
        slope = (top - 90) * 15 // 160
        corners = [
            (460 - slope, top),
            (500 + slope, top),
            (503 + slope, top + 32),
            (457 - slope, top + 32),
        ]
        pen.polygon(corners, "#23303c")
    pen.rectangle((464, 62, 496, 90), "#ffe98a", "#23303c", 3)
    pen.polygon([(455, 62), (505, 62), (480, 36)], "#23303c")
    pen.polygon([(120, 280), (240, 280), (220, 305), (140, 305)], "#7a4a21")
    pen.polygon([(182, 275), (182, 180), (235, 275)], "white")
    pen.polygon([(176, 275), (176, 200), (132, 275)], "white")


def road(pen: Pen, time: float) -> None:
    pen.rectangle((0, 0, 640, 190), "#cfe8f7")
    pen.rectangle((0, 190, 640, 360), "#6aa84f")
    pen.rectangle((0, 235, 640, 325), "#555555")
    for x in range(10, 640, 90):
        pen.rectangle((x, 290, x + 45, 295), "white")
    for x in (90, 330, 540):
        pen.rectangle((x - 7, 150, x + 7, 205), "#6b4423")
        pen.ellipse((x - 42, 80, x + 42, 165), "#2f7d32")
    x = round((time - 3) * 190 - 200)
    pen.polygon([(x + 40, 232), (x + 65, 198), (x + 135, 198), (x + 165, 232)], "#d81e1e")
    pen.polygon([(x + 55, 230), (x + 70, 205), (x + 131, 205), (x + 151, 230)], "#d6efff")
    pen.rounded_rectangle((x, 230, x + 200, 268), 12, "#d81e1e")
    for wheel in (x + 45, x + 155):
        pen.ellipse((wheel - 18, 250, wheel + 18, 286), "#bbbbbb", "black", 9)


def terminal(pen: Pen, time: float) -> None:
    pen.rectangle((0, 0, *SIZE), "#14171a")
    write(pen, 24, 30, "$ tides --today", 24, "#9be59b")
    write(pen, 24, 70, "high water 06:40, low water 12:55", 24, "#e6e6e6")
    if time >= 5:
        write(pen, 24, 110, "error E42: gauge is offline", 24, "#e6e6e6")


# Seconds, the picture, and what is said over it.
SHOTS: list[tuple[int, Callable[[Pen, float], None], str]] = [
    (10, title, "Welcome. This is a short tour of a fishing town."),
    (
        14,
        lighthouse,
        "The tower was built two hundred years ago. "
        "Volunteers clean and repair the lighthouse every spring.",
    ),
    (12, road, "Most visitors arrive early in the morning."),
    (10, terminal, "A computer in the office predicts the next flood."),
]


def main() -> None:
    hf_hub_download("rhasspy/piper-voices", VOICE + ".json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE))
    with av.open(VIDEO, "w", container_options={"movflags": "faststart"}) as file:
        picture = file.add_stream("libx264", FPS, {"crf": "28", "g": "48"})
        picture.width, picture.height = SIZE
        sound = file.add_stream("aac", RATE, layout="mono", bit_rate=40_000)
        start = 0
        for seconds, draw, words in SHOTS:
            for index in range(seconds * FPS):
                image = Image.new("RGB", SIZE)
                draw(ImageDraw.Draw(image), index / FPS)
                file.mux(picture.encode(av.VideoFrame.from_image(image)))
            speech = np.concatenate([part.audio_float_array for part in voice.synthesize(words)])
            track = np.pad(speech, (RATE // 2, seconds * RATE - RATE // 2 - len(speech)))
            frame = av.AudioFrame.from_ndarray(track[None].astype(np.float32), "flt", "mono")
            frame.sample_rate, frame.pts = RATE, start * RATE
            file.mux(sound.encode(frame))
            start += seconds
        file.mux(picture.encode())
        file.mux(sound.encode())


if __name__ == "__main__":
    main()
