title: "Universality of reservoir systems"
author: The project contributors
copyright: "2027"
only_build_toc_files: true
bibtex_bibfiles: [references.bib]

# Give the repository's address to turn on each page's source and Binder links.
repository:
  url: ""
  branch: main

# `reservoir-book build` executes the pages with papermill, and Jupyter Book only renders them.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

sphinx:
  config:
    # In place of Jupyter Book's own list, whose Thebe and comment extensions load scripts from the network.
    extensions:
      - myst_nb
      - jupyter_book
      - sphinx_book_theme
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinxcontrib.bibtex
      - reservoir_universality.companion.site.extension
    mathjax_path: tex-svg-full.js
    mathjax3_config:
      options: { enableMenu: false }
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    smartquotes_action: qe
    html_copy_source: false
    html_context: { default_mode: auto }
    # Summaries are fetched, which a browser forbids for a site that is opened from disk.
    html_show_search_summary: false
    html_theme_options:
      navbar_persistent: []
      home_page_in_toc: true
      use_download_button: false
      use_fullscreen_button: false
      navigation_with_keys: false
      search_bar_text: Search the book
