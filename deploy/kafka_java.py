"""Finds Java and downloads Kafka's jars, for local_kafka.py."""

import ctypes
import fcntl
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

KAFKA_VERSION = "4.3.2"
POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
      <version>{KAFKA_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
"""
JVM_FLAGS = (
    "-Xmx512m",
    # The quick compiler and one collector thread give up peak speed for a cheap start.
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-XX:+ExitOnOutOfMemoryError",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSS",
)


def fail(message: str) -> NoReturn:
    sys.exit(f"error: {message}")


def die_with_parent() -> None:
    if sys.platform == "linux":
        pr_set_pdeathsig = 1
        ctypes.CDLL(None).prctl(pr_set_pdeathsig, signal.SIGKILL)


def run(command: list[str], purpose: str, cwd: str | None = None) -> str:
    """Return the output of a command, or exit showing the end of it."""
    done = subprocess.run(
        command,
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        preexec_fn=die_with_parent,
        check=False,
    )
    output = done.stdout.decode(errors="replace")
    if done.returncode:
        fail(f"could not {purpose}:\n{summarize(output.splitlines())}")
    return output


def summarize(lines: Iterable[str]) -> str:
    """Pick the lines of Java output that explain a failure, leaving out stack frames."""
    kept = [line.rstrip() for line in lines if line.strip() and not line.startswith("\t")]
    errors = [line for line in kept if re.search(r"ERROR|Error\b|Exception\b", line)]
    return "\n".join(f"  {line}" for line in list(dict.fromkeys(errors or kept))[-12:])


def find_java() -> str:
    java = shutil.which("java") or fail("java is not on PATH; install Java 17 or later")
    version = re.search(r'version "(?:1\.)?(\d+)', run([java, "-version"], "run java"))
    if version and int(version[1]) < 17:
        fail(f"{java} is Java {version[1]}; put Java 17 or later first on PATH")
    return java


def jar_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache.resolve() / "stream-nb" / f"kafka-{KAFKA_VERSION}"


def fetch_jars() -> Path:
    jars = jar_folder()
    cache = jars.parent
    if jars.is_dir():
        return jars
    mvn = shutil.which("mvn") or fail("mvn is not on PATH; install Maven to download Kafka")
    cache.mkdir(parents=True, exist_ok=True)
    print(f"Downloading Kafka {KAFKA_VERSION} to {jars}", file=sys.stderr)
    with (cache / "download.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if jars.is_dir():  # Another process fetched them while this one waited.
            return jars
        for leftover in cache.glob("download-*"):  # From a run that was killed.
            shutil.rmtree(leftover, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=cache, prefix="download-") as work:
            Path(work, "pom.xml").write_text(POM)
            goal = ["dependency:copy-dependencies", "-DincludeScope=runtime"]
            run([mvn, "-B", "-q", *goal, "-DoutputDirectory=jars"], "download Kafka", cwd=work)
            Path(work, "jars").rename(jars)
    return jars


def java_command() -> list[str]:
    """The start of a command line that runs one of Kafka's classes."""
    return [find_java(), *JVM_FLAGS, "-cp", str(fetch_jars() / "*")]
