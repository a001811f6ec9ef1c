def test_hits_answers_and_trees_render_with_pictures_and_text_stays_text(library, talk):
    talk.with_suffix(".srt").write_text(
        "1\n00:26,000 --> 00:50,000\nPenguins &lt;script&gt; huddle.\n"
    )
    library.add(talk, whisper="off")
    hits = library.search("penguins")
    for shown in (hits, hits[0], library.ask("Who huddles?"), library.tree("talk.mp4")):
        html = shown._repr_html_()
        assert 'src="data:image/jpeg;base64,' in html and "talk.mp4" in html
        assert "&lt;script&gt;" in html and "<script" not in html
