from pathlib import Path
from tempfile import TemporaryDirectory

from tools.generate import FOLDERS, ROOT, generated_files
from tools.generate.example import refresh_example

files = generated_files()
for folder in FOLDERS:
    for stale in set((ROOT / folder).glob("*")) - set(files):
        stale.unlink()
for path, text in files.items():
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
with TemporaryDirectory() as scratch:
    refresh_example(Path(scratch))
