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
  - Redact:
      - redaction.md
      - tables.md
      - documents.md
  - Extract:
      - tagging.md
      - dictionaries.md
      - confidence.md
      - reports.md
      - serving.md
      - integrations.md
      - from-spacy.md
  - Cut Chinese:
      - from-jieba.md
      - joint.md
  - Train:
      - Tutorial: tutorial.md
      - samples.md
      - formats.md
      - checking.md
      - suggestions.md
      - training.md
      - nested.md
      - scoring.md
      - deployment.md
  - Use the CRF layer:
      - crf.md
      - from-pytorch-crf.md
  - Reference:
      - api.md
      - reference.md
      - method.md
      - results.md
      - changelog.md
      - architecture.md
