name: reservoir-universality
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - beautifulsoup4>=4.12
  - charset-normalizer>=3.3
  - filelock>=3.13
  - ipykernel>=6.29
  - jupyter-book>=1.0.4,<2
  - jupytext>=1.16
  - lazy-loader>=0.4
  - matplotlib-base>=3.9
  - numba>=0.61
  - numpy>=2.0
  - papermill>=2.6
  - psutil>=5.9
  - pybtex>=0.25
  - pyyaml>=6
  - scipy>=1.15
  - threadpoolctl>=3.5
  - pip
  - pip:
      - sphinx-mathjax-offline==0.0.2
      - -e .
