# Ways to put a file into an archive with Python's zipfile module.
tree:
  Method:
    - stored
    - deflated:
        Level: [0, 1, 9]
    - bzip2:
        Block size: [1, 9]
    - lzma
  Mode: [w, x, a]
  Target: [path, memory, unseekable]
  Writer:
    - writestr
    - write
    - open:
        Zip64: [auto, forced]
  Name: [plain.txt, folder/nested.txt, naïve 日本.txt]
  Content: [empty, text, random]
constraints:
  - Mode.a mex unseekable
  - Mode.x req Target.path
