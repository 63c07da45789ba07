site_name: leastwise
site_description: Least squares done wisely

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

nav:
  - index.md
  - install.md
  - conventions.md
  - Guides:
      - geometry.md
      - inspection.md
      - editor.md
      - production.md
      - camera.md
      - studies.md
      - discriminants.md
      - subspaces.md
      - regression.md
      - unmixing.md
      - bearing.md
      - parallel.md
      - migration.md
  - File formats:
      - tables.md
      - recipes.md
      - laboratory-tables.md
      - bearing-case.md
  - API reference:
      - api/leastwise.md
      - api/geometry.md
      - api/inspection.md
      - api/learn.md
      - api/unmixing.md
      - api/bearing.md
      - api/plot.md
  - Benchmarks:
      - benchmarks/index.md
      - benchmarks/geometry.md
      - benchmarks/inspection.md
      - benchmarks/floor.md
      - benchmarks/camera.md
      - benchmarks/learn.md
      - benchmarks/unmixing.md
      - benchmarks/bearing.md
  - Validation:
      - validation/index.md
      - validation/geometry.md
      - validation/inspection.md
      - validation/camera.md
      - validation/learn.md
      - validation/unmixing.md
      - validation/bearing.md

validation:
  omitted_files: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            # The docstrings of compiled classes exist only at run time.
            force_inspection: true
            show_source: false
            show_bases: false
            show_root_toc_entry: false
            separate_signature: true
            filters: ["!^_"]
