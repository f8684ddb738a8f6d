#!/usr/bin/env bash
# What the tests of the pages need: Chromium with its driver, and LaTeX for table.tex. For Debian, as root.
set -euo pipefail

if hash chromium chromedriver pdflatex 2>/dev/null && kpsewhich booktabs.sty >/dev/null; then
  exit 0
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
  chromium chromium-driver texlive-latex-base texlive-latex-recommended
