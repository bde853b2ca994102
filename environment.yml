name: reservoir-universality
channels:
  - conda-forge
dependencies:
  - python=3.12 # Binder honours only an exact version.
  - beautifulsoup4>=4.12
  - filelock>=3.16
  - ipykernel>=6.29
  - jupyter-book>=1.0.4,<2
  - lazy-loader>=0.4
  - matplotlib-base>=3.9
  - myst-nb>=1.3
  - numba>=0.61
  - numpy>=2.0
  - papermill>=2.6
  - psutil>=5.9
  - pybtex>=0.25
  - pylatexenc>=2.10
  - pyyaml>=6
  - scipy>=1.15
  - sphinx>=7.4
  - tqdm>=4.66
  - jupytext # With it, Jupyter opens a page as a notebook.
  - pip
  - pip:
      - pygraphviz>=2
      - sphinx-argparse>=0.6
      - sphinx-exercise>=1.1
      - sphinx-mathjax-offline==0.0.2
      - -e .
