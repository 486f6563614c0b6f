# Publishes each tagged release at the root of GitHub Pages, and keeps it under releases/TAG/ too.
name: Pages

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

concurrency: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: ./dev build
      - name: Check out what is already published
        run: |
          if git fetch origin gh-pages; then git worktree add -B gh-pages site FETCH_HEAD
          else git worktree add --orphan -b gh-pages site; fi
      - run: node www/publish/release.js site "$GITHUB_REF_NAME"
      - name: Push
        working-directory: site
        run: |
          git add --all
          git -c user.name="github-actions[bot]" -c user.email="github-actions[bot]@users.noreply.github.com" \
            commit --message "Publish $GITHUB_REF_NAME"
          git push origin gh-pages
