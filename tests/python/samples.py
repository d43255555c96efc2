"""The code samples of the manual, for the tests that run them."""

import re
from collections import defaultdict

from material import ROOT

_HEADING_OR_FENCE = re.compile(r"^#+ ([^\n]+)$|^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_MARK = re.compile(r"^.*\bSAMPLE: ([^\n*]+?)( \*/)?$", re.MULTILINE)


def samples(page, language):
    """Returns the fenced blocks of a language in a page, such as "docs/c.md", by name and in order.

    A block has the name of its heading. Later ones under that heading add " 2", " 3" and so on.
    """
    found, counts, heading = {}, defaultdict(int), ""
    for title, fence, code in _HEADING_OR_FENCE.findall((ROOT / page).read_text()):
        heading = title or heading
        if not title and fence == language:
            counts[heading] += 1
            found[heading if counts[heading] == 1 else f"{heading} {counts[heading]}"] = code
    assert found, f"{page} has no sample of {language}"
    return found


def fill(program, blocks):
    """Returns a program with a block in place of each comment `SAMPLE: name`. It must use all."""
    unused = blocks.keys() - {name for name, _ in _MARK.findall(program)}
    assert not unused, f"no test runs the samples {sorted(unused)}"
    return _MARK.sub(lambda mark: blocks[mark[1]], program)
