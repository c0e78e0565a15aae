site_name: skewkit
strict: true
theme: {name: readthedocs, highlightjs: false}
extra_css: [tables.css]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_options: {warnings: false}
            filters: ["!^_", "!^blocks$"]
            heading_level: 3
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
validation:
  anchors: warn
  omitted_files: warn
nav:
  - Start here: index.md
  - Tasks:
      - Analysing a table: analyze.md
      - Reading files: files.md
      - Is it normal?: normality.md
      - Fitting and comparing: fitting.md
      - Censored values: censored.md
      - From a fit to an answer: answers.md
      - Bayesian regression: regression.md
      - Regression by maximum likelihood: regression-ml.md
      - Maps and forecasts: processes.md
      - Plots: plots.md
      - Saving models: saving.md
      - scikit-learn: scikit-learn.md
      - Large data and clusters: dask.md
  - Reference:
      - Distributions: distributions.md
      - Positive families: positive.md
      - Power-normal families: power-normal.md
      - Formulas: formulas.md
      - Coming from R: from-r.md
      - Limits: limits.md
      - API: api.md
  - Evidence:
      - Performance: performance.md
      - Tests of normality: normality-validation.md
      - Fitting: fitting-validation.md
      - Regression: regression-validation.md
      - Processes: processes-validation.md
  - Developing: developing.md
