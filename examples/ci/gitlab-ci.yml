# Tests the contracts in each merge request, and holds an export back while its data is in doubt.
#
# CI/CD variables: DOWNRIVER_PACKAGE (a wheel, or git+https://...), DOWNRIVER_SOURCE_URL,
# DOWNRIVER_URL and DOWNRIVER_TOKEN.
default:
  image: python:3.12
  before_script:
    - pip install "$DOWNRIVER_PACKAGE"

contracts:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - downriver contract lint contracts/*.odcs.yaml
    - downriver contract ci contracts/*.odcs.yaml --junit contracts.xml
  artifacts:
    when: always
    reports:
      junit: contracts.xml

export:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - downriver gate data shop.analytics.daily_revenue --wait 120
    - ./export-revenue.sh
