# Copy to .gitlab-ci.yml. Set the CI variable AUTOGRADE_WHEEL to the URL or path of autograde's
# wheel for the runner's processor. The image has gcc, g++ and make too.
autograde:
  image: python:3
  variables:
    XDG_CACHE_HOME: $CI_PROJECT_DIR/.cache
  cache:
    key: autograde
    paths: [.cache]
    when: always
  script:
    - pip install "$AUTOGRADE_WHEEL"
    - autograde run src
  artifacts:
    when: always
    paths: [reports]
    reports:
      junit: reports/junit.xml
