#!/usr/bin/env bash
# Makes a Python environment in the given folder that has R, the tests' R packages and rpy2.
# Further arguments name more R packages.
set -euo pipefail
folder="$PWD/${1:?name a folder}"
needed=(MASS Matrix bit64 caTools caret haven lme4 lubridate mlbench nnet rpart tibble xts zoo "${@:2}")
lower=$(echo "${needed[*]}" | tr '[:upper:]' '[:lower:]')

has_r_packages() {
  Rscript -e 'invisible(find.package(commandArgs(TRUE)))' "${needed[@]}" >/dev/null 2>&1
}

if (PATH="$folder/bin:$PATH" && has_r_packages && "$folder/bin/python" -c "import rpy2.robjects") 2>/dev/null; then
  exit 0
fi

for conda in micromamba mamba conda; do
  if command -v "$conda" >/dev/null; then
    # Debian has no neuralnet, so there its tests replay R's recorded answers.
    verb=$([ -d "$folder/conda-meta" ] && echo install || echo create)
    "$conda" "$verb" --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
      python=3.11 pip rpy2 r-base r-neuralnet $(printf 'r-%s ' $lower)
    exit 0
  fi
done

if command -v apt-get >/dev/null; then
  # R itself, and what pip needs to compile rpy2 against it.
  packages=(r-base-dev $(printf 'r-cran-%s ' $lower) python3-dev python3-venv libffi-dev libtirpc-dev)
  if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${packages[@]}"
  fi
elif ! has_r_packages; then
  echo "Install micromamba, or R with the packages ${needed[*]}, and try again." >&2
  exit 1
fi

"${PYTHON:-python3}" -m venv "$folder"
# rpy2 3.6 calls R_getVar, which older versions of R lack.
rpy2=$(Rscript -e 'cat(if (getRversion() < "4.5") "rpy2==3.5.17" else "rpy2")')
"$folder/bin/python" -m pip install -q "$rpy2"
