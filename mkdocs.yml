site_name: Spanwise
site_dir: site
use_directory_urls: false
strict: true
hooks: [scripts/site_hooks.py]
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
markdown_extensions: [tables, pymdownx.superfences, pymdownx.highlight]
validation:
  omitted_files: warn
not_in_nav: /model-*.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_root_heading: true
            show_source: false
            separate_signature: true
            merge_init_into_class: true
            filters: ["!^_", "^__call__$"]
nav:
  - Home: index.md
  - Start here:
      - Tutorial: tutorial.md
      - from-spacy.md
      - from-jieba.md
      - from-pytorch-crf.md
      - samples.md
  - Tagging:
      - tagging.md
      - tables.md
      - dictionaries.md
      - redaction.md
      - confidence.md
      - reports.md
  - Training:
      - formats.md
      - checking.md
      - suggestions.md
      - training.md
      - nested.md
      - scoring.md
  - Production:
      - deployment.md
      - serving.md
      - integrations.md
  - Methods:
      - method.md
      - joint.md
      - crf.md
      - results.md
  - Reference:
      - api.md
      - reference.md
      - changelog.md
      - architecture.md
