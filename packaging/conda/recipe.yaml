# Builds one package for each `mpi` of variants.yaml: see docs/installing.md.
context:
  version: 0.2.0

package:
  name: scatterblast
  version: ${{ version }}

source:
  path: ../..

build:
  string: ${{ mpi }}_h${{ hash }}_0
  variant:
    down_prioritize_variant: ${{ 0 if mpi == "nompi" else 1 }}
  python:
    version_independent: true
  script:
    - cmake -S . -B build -G Ninja $CMAKE_ARGS -DBUILD_TESTING=OFF
      -DSCATTERBLAST_MPI=${{ "OFF" if mpi == "nompi" else "ON" }}
    - cmake --build build --parallel $CPU_COUNT
    - cmake --install build --strip

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - cmake >=4.4
    - ninja
  host:
    - libarchive
    - libgomp
    - libsodium
    - libsqlite
    - lmdb
    - python
    - simde
    - xxhash
    - zlib
    - if: mpi != "nompi"
      then: ${{ mpi }}
  run:
    - python >=3.11
  ignore_run_exports:
    from_package: [python, xxhash] # the package has no extension module, and xxHash is inlined

tests:
  - script:
      - scatterblast -version
      - python -c "import scatterblast"

about:
  summary: Fast BLAST searches, with the options and databases of NCBI BLAST+
  license: MIT
  license_file: LICENSE
