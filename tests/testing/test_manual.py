import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "scripted-model.md"


def test_the_examples_in_the_manual_pass():
    examples = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    names = {}
    exec(compile("\n".join(examples), PAGE.name, "exec"), names)
    tests = [test for name, test in names.items() if name.startswith("test_")]
    for test in tests:
        test()

    assert len(tests) == len(examples) > 0
