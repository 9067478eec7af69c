# Copy to .gitlab-ci.yml. Set the CI variable AUTOGRADE_GIT to the address of autograde's repository.
autograde:
  image: rust:1
  cache:
    key: autograde-0.1.0
    paths: [.tools]
  script:
    - test -x .tools/bin/autograde || cargo install --locked --root .tools --git "$AUTOGRADE_GIT"
    - .tools/bin/autograde run src
  artifacts:
    when: always
    paths: [reports]
    reports:
      junit: reports/junit.xml
