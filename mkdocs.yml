site_name: tensornli
site_description: A JAX laboratory for compositional models of meaning
use_directory_urls: false # So that the built pages open straight from the disk.

theme:
  name: readthedocs
  highlightjs: false # It would be fetched from another site.

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

hooks: [docs/api_page.py]
exclude_docs: "*.py"

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_source: false
            show_root_heading: true
            show_root_full_path: false
            filters: ["!^_"]
            docstring_section_style: list
            separate_signature: true
            show_signature_annotations: true
            merge_init_into_class: true
            heading_level: 3

nav:
  - index.md
  - tutorial.md
  - How to:
      - how-to/your-data.md
      - how-to/your-law.md
      - how-to/your-model.md
      - how-to/your-format.md
      - how-to/your-training-loop.md
      - any-model.md
      - scale.md
  - Reference:
      - commands.md
      - python.md
      - api.md
      - data.md
      - tasks.md
      - probes.md
      - logic.md
      - english.md
      - models.md
      - training.md
      - runs.md
      - studies.md
      - experiments.md
      - geometry.md
      - interventions.md
      - distributional.md
      - results.md
      - language.md
      - performance.md
      - architecture.md
