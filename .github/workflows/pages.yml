# Publishes the browser edition. It has not been run on GitHub.
# First set Settings > Pages > Source to "GitHub Actions". Then start it from the Actions tab.
name: Publish the site

on:
  workflow_dispatch:
    inputs:
      withhold:
        description: Leave out the solutions
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - run: python -m pip install ".[site]"
      - run: planexec site site ${{ inputs.withhold && '--no-solutions' || '' }}
      - uses: actions/upload-pages-artifact@v4
        with:
          path: site

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
