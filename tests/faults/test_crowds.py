import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.standins import snapshot
from vtgraph.store.graph import Transaction

ADD = """
import sys
from tests.standins import stand_ins
from vtgraph import Library

library = Library.open(sys.argv[1], models=(models := stand_ins()))
print(flush=True), input()
print(library.add(sys.argv[2])[0].error, models.captioner.work)
"""


def test_two_processes_add_one_video_and_pay_once(library, models, talk):
    command = [sys.executable, "-c", ADD, library.folder, talk]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    builders = [subprocess.Popen(command, **pipes) for _ in range(2)]
    for builder in builders:
        builder.stdout.readline()
    for builder in builders:
        print(file=builder.stdin, flush=True)
    errors, work = zip(*(builder.communicate()[0].split() for builder in builders), strict=True)
    together = snapshot(library)
    library.remove(talk)
    library.add(talk)
    assert (errors, sum(map(int, work))) == (("None", "None"), models.captioner.work)
    assert snapshot(library) == together


def test_sixteen_clients_search_while_a_build_holds_its_locks(
    library, talk, transcript, monkeypatch
):
    library.add(transcript("old.srt", "Ann Lee feeds the penguins."))
    run, found = Transaction.run, []

    def search(_):
        return library.search("Ann Lee feeds")[0].video, len(library.videos())

    def run_then_search(transaction, name, /, **parameters):
        rows = run(transaction, name, **parameters)
        if name in ("build.write_seen", "build.write_cards", "mentions.add"):
            found.extend(pool.map(search, range(16), timeout=120))
        return rows

    monkeypatch.setattr(Transaction, "run", run_then_search)
    with ThreadPoolExecutor(16) as pool:
        assert library.add(talk)[0].state == "added"
    assert len(found) >= 48 and set(found) == {("old.srt", 2)}
