"""Write vtgraph/store/neo4j.lock. Needs Maven, which resolves the jars as Neo4j's makers do."""

import hashlib
import subprocess
import tempfile
from pathlib import Path

from vtgraph.store import jars

ROOTS = [
    ("org.neo4j", "neo4j", jars.NEO4J_VERSION),
    ("org.neo4j.client", "neo4j-browser", "5.24.0"),
]
# Only Neo4j's bulk importer reads Parquet, and vtgraph never runs that.
EXCLUSIONS = "".join(
    f"<exclusion><groupId>{group}</groupId><artifactId>*</artifactId></exclusion>"
    for group in ("blue.strategic.parquet", "org.apache.parquet")
)


def main() -> None:
    dependencies = "".join(
        f"<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId>"
        f"<version>{version}</version><exclusions>{EXCLUSIONS}</exclusions></dependency>"
        for group, artifact, version in ROOTS
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>vtgraph</groupId>"
            "<artifactId>lock</artifactId><version>1</version>"
            f"<dependencies>{dependencies}</dependencies></project>"
        )
        options = ["includeScope=runtime", "outputAbsoluteArtifactFilename=true", "outputFile=list"]
        command = ["mvn", "-q", "-B", "dependency:list", *(f"-D{option}" for option in options)]
        subprocess.run(command, cwd=folder, check=True)
        listed = [word for word in Path(folder, "list").read_text().split() if ":jar:" in word]

    lines = []
    for entry in listed:
        group, artifact, _, *classifier, version, _, path = entry.split(":")
        data = Path(path).read_bytes()
        coordinate = ":".join([group, artifact, version, *classifier])
        lines.append(f"{coordinate} {len(data)} {hashlib.sha256(data).hexdigest()}\n")
    jars.LOCK.write_text("".join(sorted(lines)))


if __name__ == "__main__":
    main()
