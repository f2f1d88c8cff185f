"""`make reference` writes the generated files again."""

from scripts.generate import generated_files

for path, content in generated_files().items():
    path.write_text(content, "utf-8")
