site_name: eacc-cnbc
site_dir: build/site
use_directory_urls: false  # so that the site opens from a folder, with no server
hooks: [.ci/home_page.py]

theme: readthedocs

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            allow_inspection: false  # read the source, so that no kernel need be compiled
            docstring_style: numpy
            docstring_section_style: list
            filters: public
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
