"""The commands of a page of the manual."""

import re
import shlex
import subprocess

from support import ROOT


def commands(page, heading, folder, **variables):
    """The arguments of each `stream-nb` line under a heading, as bash expands them.

    Its other lines are run, in `folder`.
    """
    section = (ROOT / "docs" / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", section))
    settings = "".join(f"{name}={shlex.quote(str(value))}\n" for name, value in variables.items())
    echo = 'function stream-nb { printf "%s\\t" "$@"; echo; }\n'
    printed = subprocess.check_output(
        ["bash", "-euc", settings + echo + script], text=True, cwd=folder
    )
    return [line.split("\t")[:-1] for line in printed.splitlines()]
