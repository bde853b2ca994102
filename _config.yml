title: "Universality of reservoir systems"
author: The project contributors
copyright: "2027"
only_build_toc_files: true
bibtex_bibfiles: [book/references.bib]

# The repository's address turns on each page's source and Binder links, and the site's goes into citations.
# The workflow for GitHub Pages passes both to the build, so they can stay empty there.
repository:
  url: ""
  branch: main
html:
  baseurl: ""

execute:
  execute_notebooks: cache
  timeout: 1800 # seconds for one cell

sphinx:
  # It executes the pages with papermill, and adds the book's directives.
  extra_extensions: [reservoir_universality.companion.site.extension]
  config:
    mathjax_path: tex-svg-full.js
    mathjax3_config:
      options: { enableMenu: false }
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    nb_code_prompt_show: Show the {type}
    nb_code_prompt_hide: Hide the {type}
    nb_merge_streams: true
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
