"""Copy the common block from naive_bayes.py to decision_tree.py: python3 -m tests.common_block"""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BEGIN_MARKER = b"# BEGIN COMMON BLOCK\n"
END_MARKER = b"# END COMMON BLOCK\n"


def split_script(script_name):
    """Return the script's bytes before, within and after the common block."""
    prefix, remainder = (ROOT / script_name).read_bytes().split(BEGIN_MARKER)
    block, suffix = remainder.split(END_MARKER)
    return prefix, block, suffix


if __name__ == "__main__":
    prefix, _, suffix = split_script("decision_tree.py")
    _, block, _ = split_script("naive_bayes.py")
    (ROOT / "decision_tree.py").write_bytes(prefix + BEGIN_MARKER + block + END_MARKER + suffix)
