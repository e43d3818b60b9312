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

extra_css: [style.css]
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
  - Data and logic:
      - data.md
      - tasks.md
      - logic.md
      - errata.md
  - Models:
      - models.md
      - training.md
      - troubleshooting.md
      - distributional.md
  - Analysis:
      - probes.md
      - any-model.md
      - ladder.md
      - interventions.md
      - studies.md
  - Measurements:
      - results.md
      - performance.md
  - Reference:
      - commands.md
      - python.md
      - api.md
      - architecture.md
