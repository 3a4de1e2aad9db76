from tools.generate import FOLDERS, ROOT, generated_files

files = generated_files()
for folder in FOLDERS:
    for stale in set((ROOT / folder).glob("*")) - set(files):
        stale.unlink()
for path, text in files.items():
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
