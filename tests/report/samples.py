"""Small models, one pair of them full of text that must stay text."""

import json

from fewest.cli import main

AWKWARD = [
    "<script>alert(1)</script>",
    "=1+1",
    'say "hi", it\'s',
    "a|b",
    "two\nlines",
    "back\\n\\",
    "<Other>",
    "&lt;-->",
    "{{ 7 * 7 }}",
]
AWKWARD_COLUMN = '</title><img src=x>|="'
AWKWARD_TREE = json.dumps({"tree": {AWKWARD_COLUMN: AWKWARD, "Other": ["x", "y"]}})


def awkward_machine(step):
    transitions = {
        f"t{number}": {
            "from": AWKWARD[number - 1],
            "to": text,
            "input": "Go(text)",
            "guard": f"text == {text!r}",
            "action": f"n = n + {step}",
            "output": f"Show({text!r}, n)",
        }
        for number, text in enumerate(AWKWARD)
    }
    model = {"machine": AWKWARD[0], "start": AWKWARD[-1], "transitions": transitions}
    return json.dumps(model | {"variables": {"text": "str", "n": "int"}})


DOOR = """
machine: Door
start: closed
exit: gone
transitions:
  t1: {from: closed, to: open, input: Open(code), guard: code > 3, output: Beep(code)}
  t2: {from: open, to: closed, input: Close()}
  t3: {from: open, to: gone, input: Leave(), output: Bye(code)}
  t4: {from: closed, to: gone, input: Quit()}
"""
NEW_DOOR = DOOR.replace("code > 3", "code > 4").replace(
    "t4: {from: closed, to: gone, input: Quit()}", "t5: {from: open, to: open, input: Wave()}"
)
SHOP = """
tree:
  OS: [linux, mac, legacy]
  Browser: [firefox, safari]
  Database: [sqlite, {postgres: {Version: [15, 16]}}]
constraints: [safari req mac, legacy mex Database]
"""
FILES = {
    "door.yaml": DOOR,
    "new-door.yaml": NEW_DOOR,
    "paths.txt": "a: t1 t3\nb: t1 t2 t1 t3\nc: t1 t5 t3\nd: t3\n",
    "shop.yaml": SHOP,
    "new-shop.yaml": SHOP.replace("[firefox,", "[edge, firefox,"),
    "shop.csv": "OS,Browser,Database,Version\nmac,safari,sqlite,\nlinux,safari,postgres,15\n",
    "awkward.yaml": AWKWARD_TREE,
    "odd.yaml": awkward_machine(1),
    "new-odd.yaml": awkward_machine(2),
}


def written(folder, command, name):
    """The file that a command writes, given the sample files."""
    for file, text in FILES.items():
        (folder / file).write_text(text, encoding="utf-8")
    words = [str(folder / word) if "." in word else word for word in command.split()]
    assert main([*words, "-o", str(folder / name)]) in (0, 1)
    return folder / name
