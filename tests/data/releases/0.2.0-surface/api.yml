DELETE /api/v1/adjustments/{adjustment_id}:
- response 204
- by token write
- by session write
- path adjustment_id: [integer, required]
  response default: &id003
    application/json: &id001
    - object
    - .type: [string, always present]
      .title: [string, always present]
      .status: [integer, always present]
      .detail: [string, always present]
      .candidates:
      - array
      - '[]': [object, .*]
  response 401: &id002
    application/problem+json: *id001
  response 403: *id002
GET /api/v1/alerts:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query channel: [string, 'null', any text, default null]
  query state: [= waiting, = retrying, = delivered, = failed, = null, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .type: [string, always present]
          .channel: [string, always present]
          .team: [string, 'null', always present]
          .role: [string, = cause, = affected, always present]
          .reason: [string, always present]
          .created_at: [string, format date-time, always present]
          .state: [string, = waiting, = retrying, = delivered, = failed, always present]
          .attempts: [integer, always present]
          .delivered_at: [string, 'null', format date-time, always present]
          .error: [string, 'null', always present]
          .id: [string, always present]
          .idempotency_key: [string, always present]
          .incident_id: [string, always present]
          .title: [string, always present]
          .occasion: [string, always present]
          .next_attempt_at: [string, 'null', format date-time, always present]
          .digest_size: [integer, 'null', always present]
          .log:
          - array
          - always present
          - '[]':
            - object
            - .started_at: [string, format date-time, always present]
              .ended_at: [string, 'null', format date-time, always present]
              .error: [string, 'null', always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/alerts/explain:
- by token read
- by session read
- query name: [string, any text, required]
  query namespace: [string, 'null', any text, default null]
  query is_job: [boolean, default false]
  query severity: [= critical, = high, = medium, = low, = null, default null]
  query kind: [string, 'null', = freshness, = volume, = schema_change, = distribution, = check_failed,
    = run_failed, = run_missed, = run_slow, = sla_breached, = sla_at_risk, = source_error, = downtime,
    = code_change, = null, default null]
  response 200:
    application/json:
    - object
    - .dataset: &id004
      - object
      - 'null'
      - always present
      - .id: [string, always present]
        .namespace: [string, always present]
        .name: [string, always present]
      .job: *id004
      .environment: [string, always present]
      .kind: [string, always present]
      .severity: [string, = critical, = high, = medium, = low, always present]
      .owners: &id005
      - array
      - always present
      - '[]': [string]
      .owners_reason: [string, always present]
      .recipients:
      - array
      - always present
      - '[]':
        - object
        - .channel: [string, always present]
          .team: [string, 'null', always present]
          .role: [string, = cause, = affected, always present]
          .reason: [string, always present]
          .hidden_by: [string, 'null', always present]
          .remind_every: [number, 'null', always present]
          .escalation:
          - array
          - always present
          - '[]':
            - object
            - .after: [number, always present]
              .channels: *id005
      .untold: *id005
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/alerts/test:
- by token write
- by session write
- body:
  - required
  - application/json:
    - object
    - .channel: [string, any text, required]
  response 200:
    application/json:
    - object
    - .channel: [string, always present]
      .delivered: [boolean, always present]
      .error: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/audit:
- by token admin
- by session admin
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query actor: [string, 'null', any text, default null]
  query person_id: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .at: [string, format date-time, always present]
          .actor: [string, 'null', always present]
          .token_id: [string, 'null', always present]
          .person_id: [string, 'null', always present]
          .action: [string, always present]
          .target: [string, always present]
          .detail: [string, 'null', always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/bi-tools:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .name: [string, always present]
          .type: [string, always present]
          .dashboards: [integer, always present]
          .read_at: [string, 'null', format date-time, always present]
          .error: [string, 'null', always present]
          .problems: *id005
          .problem_count: [integer, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/callbacks/pagerduty:
- response 202
- response default: *id003
POST /api/v1/callbacks/slack:
- response 200
- response default: *id003
GET /api/v1/channels:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .name: [string, always present]
          .type: [string, always present]
          .state: [string, = ok, = failing, = unused, always present]
          .disabled: [boolean, always present]
          .unsent: [integer, always present]
          .last_attempt_at: [string, 'null', format date-time, always present]
          .error: [string, 'null', always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/column-lineage:
- by token read
- by session read
- query nodeId: [string, any text, required]
  query depth: [integer, default 20]
  query withDownstream: [boolean, default false]
  response default: *id003
  response 200: &id006
    application/json: [object]
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/config:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .name: [string, always present]
          .version: [integer, always present]
          .team: [string, 'null', always present]
          .author: [string, 'null', always present]
          .at: [string, format date-time, always present]
          .removed: [boolean, always present]
          .restores: [integer, 'null', always present]
          .problems: *id005
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/config-schema:
- by token read
- by session read
- query part: [boolean, default false]
  response default: *id003
  response 200: *id006
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/config-status:
- by token read
- by session read
- response 200:
    application/json:
    - object
    - .files:
      - array
      - always present
      - '[]':
        - object
        - .command: [string, always present]
          .host: [string, always present]
          .pid: [integer, always present]
          .path: [string, 'null', always present]
          .digest: [string, always present]
          .loaded_at: [string, format date-time, always present]
          .error: [string, 'null', always present]
          .error_since: [string, 'null', format date-time, always present]
      .problems:
      - array
      - always present
      - '[]':
        - object
        - .part: [string, always present]
          .message: [string, always present]
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/config/{name}:
- by token read
- by session read
- path name: [string, any text, required]
  query version: [integer, 'null', default null]
  response 200:
    application/json:
    - object
    - .name: [string, always present]
      .version: [integer, always present]
      .team: [string, 'null', always present]
      .author: [string, 'null', always present]
      .at: [string, format date-time, always present]
      .removed: [boolean, always present]
      .restores: [integer, 'null', always present]
      .problems: *id005
      .yaml: [string, 'null', always present]
      .files: &id013
      - object
      - always present
      - .*: [string]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
PUT /api/v1/config/{name}:
- by token write
- by session write
- path name: [string, any text, required]
  query dry_run: [boolean, default false]
  query author: [string, 'null', any text, default null]
  query if_version: [integer, 'null', default null]
  body:
  - required
  - application/json:
    - object
    - .yaml: [string, any text, required]
      .files:
      - object
      - .*: [string, any text]
      .team: [string, 'null', any text, default null]
  response 200: &id007
    application/json:
    - object
    - .name: [string, always present]
      .team: [string, 'null', always present]
      .version: [integer, always present]
      .stored: [boolean, always present]
      .changes:
      - array
      - always present
      - '[]':
        - object
        - .action: [string, = add, = change, = remove, always present]
          .what: [string, always present]
          .details: *id005
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
DELETE /api/v1/config/{name}:
- by token write
- by session write
- path name: [string, any text, required]
  query dry_run: [boolean, default false]
  query author: [string, 'null', any text, default null]
  query if_version: [integer, 'null', default null]
  response 200: *id007
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/config/{name}/rollback:
- by token write
- by session write
- path name: [string, any text, required]
  query dry_run: [boolean, default false]
  query author: [string, 'null', any text, default null]
  query version: [integer, 'null', default null]
  response 200: *id007
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/config/{name}/versions:
- by token read
- by session read
- path name: [string, any text, required]
  query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .name: [string, always present]
          .version: [integer, always present]
          .team: [string, 'null', always present]
          .author: [string, 'null', always present]
          .at: [string, format date-time, always present]
          .removed: [boolean, always present]
          .restores: [integer, 'null', always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/consumers:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query name: [string, 'null', any text, default null]
  query status: &id008
  - array
  - '[]': [= failing, = bad_data, = not_refreshed, = warning, = at_risk, = unknown, = learning, = ok,
      = no_known_problem]
  response 200:
    application/json:
    - object
    - .items: &id034
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .namespace: [string, always present]
          .name: [string, always present]
          .type: [string, always present]
          .url: [string, 'null', always present]
          .tier: [string, 'null', always present]
          .owners: *id005
          .status: [string, = failing, = bad_data, = not_refreshed, = warning, = at_risk, = unknown, =
              learning, = ok, = no_known_problem]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/consumers/{consumer_id}:
- by token read
- by session read
- path consumer_id: [string, any text, required]
  response 200:
    application/json:
    - object
    - .id: [string, always present]
      .namespace: [string, always present]
      .name: [string, always present]
      .type: [string, always present]
      .url: [string, 'null', always present]
      .tier: [string, 'null', always present]
      .owners: *id005
      .status: [string, = failing, = bad_data, = not_refreshed, = warning, = at_risk, = unknown, = learning,
        = ok, = no_known_problem, always present]
      .inputs:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .namespace: [string, always present]
          .name: [string, always present]
          .columns: &id032
          - array
          - 'null'
          - always present
          - '[]': [string]
      .retired_at: [string, 'null', format date-time, always present]
  response default: *id003
  response 401: *id002
  response 403: *id002
DELETE /api/v1/consumers/{consumer_id}:
- response 204
- by token write
- by session write
- path consumer_id: [string, any text, required]
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/consumers/{consumer_id}/status:
- by token read
- by session read
- path consumer_id: [string, any text, required]
  response 200: &id020
    application/json:
    - object
    - .state: [string, = no_known_problem, = bad_data, = not_refreshed, = at_risk, always present]
      .message: [string, always present]
      .health_score: [integer, 'null', always present]
      .incidents:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .url: [string, always present]
          .state: [string, = bad_data, = not_refreshed, = at_risk, always present]
          .severity: [string, = critical, = high, = medium, = low, always present]
          .since: [string, format date-time, always present]
          .cause: [string, always present]
          .owners: *id005
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/contracts:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query dataset_id: [string, 'null', any text, default null]
  query team: [string, 'null', any text, default null]
  query origin:
  - array
  - '[]': [= contract, = sla, = reconciliation, = manifest]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .origin: [string, = contract, = sla, = reconciliation, = manifest, always present]
          .declared_in: [string, always present]
          .source: [string, 'null', always present]
          .table: [string, 'null', always present]
          .dataset: *id004
          .result: [string, = failed, = error, = warning, = passed, = skipped, always present]
          .counts:
          - object
          - always present
          - .failed: [integer, always present]
            .error: [integer, always present]
            .warning: [integer, always present]
            .passed: [integer, always present]
            .skipped: [integer, always present]
          .message: [string, 'null', always present]
          .checked_at: [string, 'null', format date-time, always present]
          .differences:
          - object
          - 'null'
          - always present
          - .origin_source: [string, always present]
            .origin_table: [string, always present]
            .origin_rows: [integer, always present]
            .copy_rows: [integer, always present]
            .key_columns: *id005
            .counts:
            - object
            - always present
            - .missing: [integer, always present]
              .extra: [integer, always present]
              .different: [integer, always present]
              .repeated: [integer, always present]
            .is_lower_bound: [boolean, always present]
            .rows:
            - array
            - always present
            - '[]':
              - object
              - .mismatch: [string, = missing, = extra, = different, = repeated, always present]
                .key:
                - array
                - always present
                - '[]': [string, 'null']
                .values:
                - array
                - always present
                - '[]':
                  - object
                  - .column: [string, always present]
                    .origin: [string, 'null', always present]
                    .copy: [string, 'null', always present]
                    .withheld: [boolean, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/costliest-jobs:
- by token read
- by session read
- query until: [string, any text, format date-time]
  query by: [string, = total_seconds, = median_seconds, = trend, = bytes_read, = bytes_written, = rows_written,
    = cpu_seconds, = bytes_billed, default "total_seconds"]
  query days: [integer, default 30]
  query limit: [integer, default 20]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .namespace: [string, always present]
          .name: [string, always present]
          .owners: *id005
          .parent_id: [string, 'null', always present]
          .runs: [integer, always present]
          .total_seconds: [number, 'null', always present]
          .median_seconds: [number, 'null', always present]
          .trend: [number, 'null', always present]
          .bytes_read: [number, 'null', always present]
          .bytes_written: [number, 'null', always present]
          .rows_written: [number, 'null', always present]
          .cpu_seconds: [number, 'null', always present]
          .bytes_billed: [number, 'null', always present]
      .next: [string, 'null', always present]
      .ranked_at: [string, format date-time, always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/dataset-namespaces: &id052
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .name: [string, always present]
          .count: [integer, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/datasets:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query namespace: [string, 'null', any text, default null]
  query name: [string, 'null', any text, default null]
  query q: [string, 'null', any text, default null]
  query team: [string, 'null', any text, default null]
  query environment: [string, 'null', any text, default null]
  query status: *id008
  query health: &id041
  - array
  - '[]': [= ok, = warning, = failing, = learning, = unknown]
  query kind: &id025
  - array
  - '[]': [= freshness, = volume, = schema_change, = distribution, = check_failed, = run_failed, = run_missed,
      = run_slow, = sla_breached, = sla_at_risk, = source_error, = downtime]
  query stale: [boolean, default false]
  response 200:
    application/json:
    - object
    - .items: &id066
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .namespace: [string, always present]
          .name: [string, always present]
          .environment: [string, always present]
          .owners: *id005
          .status: [string, = failing, = bad_data, = not_refreshed, = warning, = at_risk, = unknown, =
              learning, = ok, = no_known_problem, always present]
          .health: [string, = ok, = warning, = failing, = learning, = unknown, always present]
          .health_score: [integer, 'null', always present]
          .kinds: &id009
          - array
          - always present
          - '[]': [string, = freshness, = volume, = schema_change, = distribution, = check_failed, = run_failed,
              = run_missed, = run_slow, = sla_breached, = sla_at_risk, = source_error, = downtime]
          .last_written_at: [string, 'null', format date-time, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/datasets/{dataset_id}:
- by token read
- by session read
- path dataset_id: [string, any text, required]
  response 200:
    application/json:
    - object
    - .id: [string, always present]
      .namespace: [string, always present]
      .name: [string, always present]
      .environment: [string, always present]
      .owners: *id005
      .status: [string, = failing, = bad_data, = not_refreshed, = warning, = at_risk, = unknown, = learning,
        = ok, = no_known_problem, always present]
      .health: [string, = ok, = warning, = failing, = learning, = unknown, always present]
      .health_score: [integer, 'null', always present]
      .kinds: *id009
      .last_written_at: [string, 'null', format date-time, always present]
      .owners_reason: [string, 'null', always present]
      .aliases: &id022
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .namespace: [string, always present]
          .name: [string, always present]
      .columns: &id011
      - array
      - always present
      - '[]':
        - object
        - .name: [string, always present]
          .type: [string, 'null', always present]
      .dropped_at: [string, 'null', format date-time, always present]
      .retired_at: [string, 'null', format date-time, always present]
      .usage: &id033
      - object
      - 'null'
      - always present
      - .reads: [integer, always present]
        .readers: [integer, always present]
        .since: [string, format date-time, always present]
        .until: [string, format date-time, always present]
      .description: [string, 'null', always present]
      .tags: &id054
      - array
      - always present
      - '[]':
        - object
        - .key: [string, always present]
          .value: [string, 'null', always present]
          .column: [string, 'null', always present]
      .facets: [object, .*, always present]
  response default: *id003
  response 401: *id002
  response 403: *id002
DELETE /api/v1/datasets/{dataset_id}:
- response 204
- by token write
- by session write
- path dataset_id: [string, any text, required]
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/datasets/{dataset_id}/adjustments:
- by token read
- by session read
- path dataset_id: [string, any text, required]
  query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200: &id055
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]': &id010
        - object
        - .id: [string, always present]
          .action: [string, always present]
          .metric: [string, 'null', always present]
          .column: [string, 'null', always present]
          .start: [string, 'null', format date-time, always present]
          .end: [string, 'null', format date-time, always present]
          .sensitivity: [string, 'null', always present]
          .note: [string, 'null', always present]
          .created_at: [string, format date-time, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/datasets/{dataset_id}/adjustments:
- by token write
- by session write
- path dataset_id: [string, any text, required]
  body: &id056
  - required
  - application/json:
    - object
    - .action: [string, = exclude, = sensitivity, required]
      .metric: [= row_count, = rows_so_far, = total_rows, = total_bytes, = rows_written, = bytes_written,
        = age_seconds, = update_interval_seconds, = null_share, = distinct_count, = categories, = min,
        = max, = mean, = p05, = p25, = p50, = p75, = p95, = duration_seconds, = scheduling_lag_seconds,
        = run_interval_seconds, = duplicate_count, = zero_share, = negative_share, = custom]
      .column: [string, any text]
      .start: [string, any text, format date-time]
      .end: [string, any text, format date-time]
      .sensitivity: [= low, = medium, = high]
      .note: [string, any text]
  response 201: &id028
    application/json: *id010
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/datasets/{dataset_id}/checks:
- by token read
- by session read
- path dataset_id: [string, any text, required]
  query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query with_reported: [boolean, default false]
  response 200:
    application/json:
    - object
    - .items: &id080
      - array
      - always present
      - '[]':
        - object
        - .name: [string, always present]
          .origin: [string, = contract, = sla, = reconciliation, = manifest, = producer, always present]
          .declared_in: [string, always present]
          .column: [string, 'null', always present]
          .kind: [string, always present]
          .result: [string, = failed, = error, = warning, = passed, = skipped, always present]
          .observed: [number, 'null', always present]
          .message: [string, always present]
          .checked_at: [string, 'null', format date-time, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/datasets/{dataset_id}/metrics:
- by token read
- by session read
- path dataset_id: [string, any text, required]
  query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200: &id057
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .metric: [string, = row_count, = rows_so_far, = total_rows, = total_bytes, = rows_written, =
              bytes_written, = age_seconds, = update_interval_seconds, = null_share, = distinct_count,
            = categories, = min, = max, = mean, = p05, = p25, = p50, = p75, = p95, = duration_seconds,
            = scheduling_lag_seconds, = run_interval_seconds, = duplicate_count, = zero_share, = negative_share,
            always present]
          .column: [string, 'null', always present]
          .origin: [string, = events, = catalog, = monitor, always present]
          .job_id: [string, 'null', always present]
          .period: [string, 'null', = day, = hour, = null, always present]
          .timezone: [string, 'null', always present]
          .job: *id004
          .last_at: [string, format date-time, always present]
          .last_until: [string, format date-time, always present]
          .last_value: [number, always present]
          .has_open_finding: [boolean, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/datasets/{dataset_id}/metrics/{metric}:
- by token read
- by session read
- path dataset_id: [string, any text, required]
  path metric: [string, any text, required]
  query column: [string, any text]
  query origin: [= events, = catalog, = monitor]
  query job_id: [string, any text]
  query until: [string, any text, format date-time]
  query limit: [integer]
  query daily: [boolean]
  query method: [= auto, = zscore, = mad, = consensus]
  query sensitivity: [= low, = medium, = high]
  query threshold: [number]
  query holidays: [string, any text]
  response 200: &id058
    application/json:
    - object
    - .metric: [string, = row_count, = rows_so_far, = total_rows, = total_bytes, = rows_written, = bytes_written,
        = age_seconds, = update_interval_seconds, = null_share, = distinct_count, = categories, = min,
        = max, = mean, = p05, = p25, = p50, = p75, = p95, = duration_seconds, = scheduling_lag_seconds,
        = run_interval_seconds, = duplicate_count, = zero_share, = negative_share, always present]
      .column: [string, 'null', always present]
      .origin: [string, = events, = catalog, = monitor, always present]
      .job_id: [string, 'null', always present]
      .period: [string, 'null', = day, = hour, = null, always present]
      .timezone: [string, 'null', always present]
      .method: [string, always present]
      .points:
      - array
      - always present
      - '[]':
        - object
        - .at: [string, format date-time, always present]
          .until: [string, format date-time, always present]
          .value: [number, always present]
          .rows: [integer, 'null', always present]
          .detail:
          - array
          - integer
          - object
          - 'null'
          - always present
          - '[]': [integer]
            .counts:
            - object
            - always present
            - .*: [integer]
            .other: [integer, always present]
            .examples: *id005
          .status: [string, 'null', = ok, = warning, = failing, = learning, = open, = excluded, = null,
            always present]
          .reason: [string, 'null', always present]
          .expected: [number, 'null', always present]
          .low: [number, 'null', always present]
          .high: [number, 'null', always present]
      .findings:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .kind: [string, = freshness, = volume, = schema_change, = distribution, = check_failed, = run_failed,
            = run_missed, = run_slow, = sla_breached, = sla_at_risk, = source_error, = downtime, always
              present]
          .level: [string, = warning, = failing, = error, always present]
          .message: [string, always present]
          .observed: [number, 'null', always present]
          .expected: [number, 'null', always present]
          .since: [string, format date-time, always present]
          .evidence_at: [string, format date-time, always present]
          .resolved_at: [string, 'null', format date-time, always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/datasets/{dataset_id}/runs:
- by token read
- by session read
- path dataset_id: [string, any text, required]
  query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query role: [string, 'null', = input, = output, = null, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .run_id: [string, always present]
          .job_id: [string, always present]
          .parent_id: [string, 'null', always present]
          .state: [string, = running, = completed, = failed, = aborted, = skipped, = unknown, always present]
          .started_at: [string, 'null', format date-time, always present]
          .ended_at: [string, 'null', format date-time, always present]
          .nominal_at: [string, 'null', format date-time, always present]
          .error: [string, 'null', always present]
          .job: *id004
          .failed_children: [integer, always present]
          .role: [string, = input, = output, always present]
          .rows: [integer, 'null', always present]
          .bytes: [integer, 'null', always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/datasets/{dataset_id}/schemas:
- by token read
- by session read
- path dataset_id: [string, any text, required]
  query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .observer: [string, always present]
          .since: [string, format date-time, always present]
          .columns: *id011
          .changes: &id047
          - array
          - always present
          - '[]':
            - object
            - .kind: [string, = added, = removed, = renamed, = retyped, = widened, always present]
              .column: [string, always present]
              .before: &id012
              - object
              - 'null'
              - always present
              - .name: [string, always present]
                .type: [string, 'null', always present]
              .after: *id012
              .breaking: [boolean, always present]
              .message: [string, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/datasets/{dataset_id}/segments:
- by token read
- by session read
- path dataset_id: [string, any text, required]
  response 200:
    application/json:
    - object
    - .at: [string, 'null', format date-time, always present]
      .dimensions:
      - array
      - always present
      - '[]':
        - object
        - .columns: *id005
          .is_judged: [boolean, always present]
          .segments:
          - array
          - always present
          - '[]':
            - object
            - .segment: *id013
              .rows: [integer, always present]
              .usual_share: [number, always present]
          .other_rows: [integer, always present]
          .truncated: [boolean, always present]
      .metrics:
      - array
      - always present
      - '[]':
        - object
        - .metric: [string, always present]
          .column: [string, 'null', always present]
      .unmeasured_columns: *id005
      .problem: [string, 'null', always present]
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/datasets/{dataset_id}/segments/{metric}:
- by token read
- by session read
- path dataset_id: [string, any text, required]
  path metric: [string, any text, required]
  query by: &id014
  - array
  - required
  - '[]': [string, any text]
  query value: *id014
  query column: [string, 'null', any text, default null]
  query limit: [integer, default 60]
  response 200:
    application/json:
    - object
    - .metric: [string, always present]
      .column: [string, 'null', always present]
      .segment: *id013
      .period: [string, = day, = hour, always present]
      .timezone: [string, always present]
      .rest_is_whole_table: [boolean, always present]
      .points:
      - array
      - always present
      - '[]':
        - object
        - .at: [string, format date-time, always present]
          .value: [number, always present]
          .rest: [number, always present]
          .is_anomaly: [boolean, always present]
      .sql: [string, always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/datasets/{dataset_id}/settings:
- by token read
- by session read
- path dataset_id: [string, any text, required]
  response 200: &id017
    application/json:
    - object
    - .refusal: [string, 'null', always present]
      .may_claim: [boolean, always present]
      .teams: *id005
      .sources: *id005
      .columns:
      - array
      - always present
      - '[]':
        - object
        - .name: [string, always present]
          .type: [string, 'null', always present]
          .is_time: [boolean, 'null', always present]
      .monitor:
      - object
      - always present
      - .version: [integer, always present]
        .saved: &id015
        - object
        - 'null'
        - always present
        - .part: [string, 'null', always present]
          .team: [string, 'null', always present]
          .author: [string, 'null', always present]
          .at: [string, 'null', format date-time, always present]
        .problems: *id005
        .values:
        - object
        - 'null'
        - always present
        - .source: [string, 'null']
          .time_column: [string, 'null']
          .period: [string, 'null', = day, = hour, = null]
          .schedule: [string, 'null']
          .timezone: [string, 'null']
          .segment_by:
          - array
          - 'null'
          - '[]': &id031
            - array
            - '[]': [string]
          .where: [string, 'null']
        .match: [string, 'null', always present]
        .origin: *id015
        .read_only: [boolean, always present]
      .detection:
      - object
      - always present
      - .version: [integer, always present]
        .saved: *id015
        .problems: *id005
        .values:
        - object
        - 'null'
        - always present
        - .sensitivity: [string, 'null', = low, = medium, = high, = null]
          .method: [string, 'null', = auto, = zscore, = mad, = consensus, = null]
          .min_change: [number, 'null']
        .others:
        - array
        - always present
        - '[]':
          - object
          - .yaml: [string, always present]
            .origin: &id016
            - object
            - always present
            - .part: [string, 'null', always present]
              .team: [string, 'null', always present]
              .author: [string, 'null', always present]
              .at: [string, 'null', format date-time, always present]
      .sla:
      - object
      - always present
      - .version: [integer, always present]
        .saved: *id015
        .problems: *id005
        .values:
        - object
        - 'null'
        - always present
        - .max_age_hours: [number, always present]
          .name: [string, 'null']
          .column: [string, 'null']
          .source: [string, 'null']
          .schedule: [string, 'null']
        .others:
        - array
        - always present
        - '[]':
          - object
          - .name: [string, always present]
            .origin: *id016
      .owner:
      - object
      - always present
      - .version: [integer, always present]
        .saved: *id015
        .problems: *id005
        .teams: *id005
        .reason: [string, 'null', always present]
        .origin: *id015
        .read_only: [boolean, always present]
  response default: *id003
  response 401: *id002
  response 403: *id002
PATCH /api/v1/datasets/{dataset_id}/settings:
- by token write
- by session write
- path dataset_id: [string, any text, required]
  body:
  - required
  - application/json:
    - object
    - .monitor:
      - object
      - .if_version: [integer, required]
        .values:
        - object
        - 'null'
        - required
        - .source: [string, 'null', any text]
          .time_column: [string, 'null', any text]
          .period: [string, 'null', = day, = hour, = null]
          .schedule: [string, 'null', any text]
          .timezone: [string, 'null', any text]
          .segment_by: &id018
          - array
          - 'null'
          - '[]': &id021
            - array
            - '[]': [string, any text]
          .where: [string, 'null', any text]
      .detection:
      - object
      - .if_version: [integer, required]
        .values:
        - object
        - 'null'
        - required
        - .sensitivity: [string, 'null', = low, = medium, = high, = null]
          .method: [string, 'null', = auto, = zscore, = mad, = consensus, = null]
          .min_change: [number, 'null']
      .sla:
      - object
      - .if_version: [integer, required]
        .values:
        - object
        - 'null'
        - required
        - .max_age_hours: [number, required]
          .name: [string, 'null', any text]
          .column: [string, 'null', any text]
          .source: [string, 'null', any text]
          .schedule: [string, 'null', any text]
      .owner:
      - object
      - .if_version: [integer, required]
        .values:
        - object
        - 'null'
        - required
        - .teams: *id014
  response 200: *id017
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/datasets/{dataset_id}/settings/export:
- by token read
- by session read
- path dataset_id: [string, any text, required]
  response 200:
    application/yaml: [string]
  response default: *id003
  response 401: *id002
  response 403: *id002
POST /api/v1/datasets/{dataset_id}/settings/previews:
- by token write
- by session write
- path dataset_id: [string, any text, required]
  body:
  - required
  - application/json:
    - object
    - .monitor:
      - object
      - 'null'
      - .source: [string, 'null', any text]
        .time_column: [string, 'null', any text]
        .period: [string, 'null', = day, = hour, = null]
        .schedule: [string, 'null', any text]
        .timezone: [string, 'null', any text]
        .segment_by: *id018
        .where: [string, 'null', any text]
      .detection:
      - object
      - 'null'
      - .sensitivity: [string, 'null', = low, = medium, = high, = null]
        .method: [string, 'null', = auto, = zscore, = mad, = consensus, = null]
        .min_change: [number, 'null']
  response 202: &id019
    application/json:
    - object
    - .id: [string, always present]
      .state: [string, = waiting, = running, = done, = failed, always present]
      .message: [string, 'null', always present]
      .requested_at: [string, format date-time, always present]
      .result:
      - object
      - 'null'
      - always present
      - .since: [string, 'null', format date-time, always present]
        .scanned: [boolean, always present]
        .draft_count: [integer, always present]
        .present_count: [integer, 'null', always present]
        .findings:
        - array
        - always present
        - '[]':
          - object
          - .kind: [string, = freshness, = volume, = schema_change, = distribution, = check_failed, =
                run_failed, = run_missed, = run_slow, = sla_breached, = sla_at_risk, = source_error, =
                downtime, always present]
            .metric: [string, 'null', always present]
            .column: [string, 'null', always present]
            .segment: &id026
            - object
            - 'null'
            - always present
            - .*: [string]
            .level: [string, = warning, = failing, = error, always present]
            .message: [string, always present]
            .opened_at: [string, format date-time, always present]
            .ended_at: [string, 'null', format date-time, always present]
            .raised_by: [string, = draft, = present, = both, always present]
        .charts:
        - array
        - always present
        - '[]':
          - object
          - .metric: [string, always present]
            .column: [string, 'null', always present]
            .readings:
            - array
            - always present
            - '[]':
              - object
              - .at: [string, format date-time, always present]
                .value: [number, always present]
                .low: [number, 'null', always present]
                .high: [number, 'null', always present]
                .status: [string, always present]
                .reason: [string, always present]
        .problems: *id005
        .notes: *id005
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/datasets/{dataset_id}/settings/previews/{preview_id}:
- by token read
- by session read
- path dataset_id: [string, any text, required]
  path preview_id: [string, any text, required]
  response 200: *id019
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/datasets/{dataset_id}/silences:
- by token read
- by session read
- path dataset_id: [string, any text, required]
  query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200: &id059
    application/json:
    - object
    - .items: &id048
      - array
      - always present
      - '[]': &id078
        - object
        - .match: [object, .*, always present]
          .starts_at: [string, format date-time]
          .ends_at: [string, format date-time, always present]
          .comment: [string, always present]
          .created_by: [string, 'null', default null]
          .id: [string, always present]
          .state: [string, always present]
          .hid:
          - array
          - always present
          - '[]':
            - object
            - .incident_id: [string, always present]
              .channel: [string, always present]
              .team: [string, 'null', always present]
              .occasion: [string, always present]
              .at: [string, format date-time, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/datasets/{dataset_id}/status:
- by token read
- by session read
- path dataset_id: [string, any text, required]
  response 200: *id020
  response default: *id003
  response 401: *id002
  response 403: *id002
POST /api/v1/dbt/artifacts:
- by token ingest
- by session ingest
- body:
    application/json:
    - object
    - .namespace: [string, any text, required]
      .job_namespace: [string, any text, default "dbt"]
      .target: [string, 'null', any text]
      .targets: *id021
      .manifest: [object, .*]
      .run_results: [object, .*]
      .catalog: [object, .*]
      .sources: [object, .*]
  response 201: &id070
    application/json:
    - object
    - .events: [integer, always present]
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/doctor:
- by token read
- by session read
- query limit: [integer, default 100]
  response 200:
    application/json:
    - object
    - .rebuild_due: [boolean, always present]
      .unlabelled_schemas:
      - object
      - always present
      - .items:
        - array
        - always present
        - '[]':
          - object
          - .environment: [string, always present]
            .pattern: [string, always present]
            .reason: [string, always present]
        .total: [integer, always present]
      .environments_to_add: [string, 'null', always present]
      .split_databases:
      - object
      - always present
      - .items:
        - array
        - always present
        - '[]':
          - object
          - .main: [string, always present]
            .other: [string, always present]
            .shared_names: [integer, always present]
        .total: [integer, always present]
      .aliases_to_add: [string, 'null', always present]
      .unowned_datasets: &id023
      - object
      - always present
      - .items: *id022
        .total: [integer, always present]
      .unwritten_datasets: *id023
      .silent_producers:
      - object
      - always present
      - .items:
        - array
        - always present
        - '[]':
          - object
          - .name: [string, always present]
            .namespace: [string, always present]
            .newest_event_at: [string, format date-time, always present]
        .total: [integer, always present]
      .unread_sql:
      - object
      - always present
      - .items:
        - array
        - always present
        - '[]':
          - object
          - .namespace: [string, always present]
            .name: [string, always present]
            .problem: [string, always present]
        .total: [integer, always present]
      .unread_sources:
      - object
      - always present
      - .items:
        - array
        - always present
        - '[]':
          - object
          - .source: [string, always present]
            .part: [string, always present]
            .problem: [string, always present]
        .total: [integer, always present]
      .set_aside_events:
      - object
      - always present
      - .items:
        - array
        - always present
        - '[]':
          - object
          - .id: [string, always present]
            .received_at: [string, format date-time, always present]
            .reason: [string, always present]
        .total: [integer, always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/environments:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .name: [string, always present]
          .alerts: [boolean, always present]
          .datasets: [integer, always present]
          .jobs: [integer, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/events:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]': &id024
        - object
        - .id: [string, always present]
          .event: [always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/events/lineage:
- by token read
- by session read
- query limit: [integer, default 100]
  query offset: [integer, default 0]
  query after: [string, any text, format date-time]
  query before: [string, any text, format date-time]
  query sortDirection: [string, = ASC, = DESC, default "DESC"]
  response default: *id003
  response 200: *id006
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/events/{event_id}:
- by token read
- by session read
- path event_id: [integer, required]
  response 200:
    application/json: *id024
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/findings:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query since: [string, 'null', any text, format date-time, default null]
  query until: [string, 'null', any text, format date-time, default null]
  query kind: *id025
  query state: [string, 'null', = open, = resolved, = null, default null]
  query team: [string, 'null', any text, default null]
  query environment: [string, 'null', any text, default null]
  query dataset_id: [string, 'null', any text, default null]
  query job_id: [string, 'null', any text, default null]
  query incident_id: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items: &id030
      - array
      - always present
      - '[]':
        - object
        - .segment: *id026
          .segment_sql: [string, 'null', always present]
          .trend: &id029
          - object
          - 'null'
          - always present
          - .segment: &id027
            - array
            - always present
            - '[]': [number]
            .rest: *id027
          .dataset: *id004
          .column: [string, 'null', always present]
          .job: *id004
          .since: [string, format date-time, always present]
          .id: [string, always present]
          .kind: [string, = freshness, = volume, = schema_change, = distribution, = check_failed, = run_failed,
            = run_missed, = run_slow, = sla_breached, = sla_at_risk, = source_error, = downtime, always
              present]
          .level: [string, = warning, = failing, = error, always present]
          .metric: [string, 'null', = row_count, = rows_so_far, = rows_written, = total_rows, = bytes_written,
            = total_bytes, = duplicate_count, = null_share, = categories, = mean, = p50, = p95, = p05,
            = distinct_count, = zero_share, = negative_share, = update_interval_seconds, = duration_seconds,
            = run_interval_seconds, = null, always present]
          .observed: [number, 'null', always present]
          .expected: [number, 'null', always present]
          .message: [string, always present]
          .resolved_at: [string, 'null', format date-time, always present]
          .resolution: [string, 'null', = mended, = no_longer_monitored, = retired, = accepted, = superseded,
            = by_hand, = null, always present]
          .incident_id: [string, 'null', always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/findings/{finding_id}/feedback:
- by token write
- by session write
- path finding_id: [integer, required]
  body:
  - required
  - application/json:
    - object
    - .action: [string, = expected, = new_normal, required]
      .note: [string, 'null', any text, default null]
  response 201: *id028
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/gate:
- by token read
- by session read
- query since: [string, 'null', any text, format date-time, default null]
  query name: [string, any text, required]
  query namespace: [string, 'null', any text, default null]
  query severity: [= critical, = high, = medium, = low, default "low"]
  response 200:
    application/json:
    - object
    - .dataset:
      - object
      - always present
      - .id: [string, always present]
        .namespace: [string, always present]
        .name: [string, always present]
      .passed: [boolean, always present]
      .incidents: &id043
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .url: [string, always present]
          .state: [string, = open, = acknowledged, = resolved, always present]
          .severity: [string, = critical, = high, = medium, = low, always present]
          .environment: [string, always present]
          .title: [string, always present]
          .opened_at: [string, format date-time, always present]
          .acknowledged_at: [string, 'null', format date-time, always present]
          .resolved_at: [string, 'null', format date-time, always present]
          .resolution: [string, 'null', = mended, = no_longer_monitored, = retired, = accepted, = superseded,
            = by_hand, = null, always present]
          .assignee: [string, 'null', always present]
          .assignee_id: [string, 'null', always present]
          .owners: *id005
          .owners_reason: [string, always present]
          .absorbed: *id005
          .root_cause: &id044
          - object
          - always present
          - .segment: *id026
            .segment_sql: [string, 'null', always present]
            .trend: *id029
            .dataset: *id004
            .column: [string, 'null', always present]
            .job: *id004
            .since: [string, format date-time, always present]
            .kind: [string, = freshness, = volume, = schema_change, = distribution, = check_failed, =
                run_failed, = run_missed, = run_slow, = sla_breached, = sla_at_risk, = source_error, =
                downtime, = code_change, = unmeasured, always present]
            .message: [string, always present]
            .diff: [string, 'null', always present]
            .evidence: *id005
            .runners_up:
            - array
            - always present
            - '[]':
              - object
              - .segment: *id026
                .segment_sql: [string, 'null', always present]
                .trend: *id029
                .dataset: *id004
                .column: [string, 'null', always present]
                .job: *id004
                .since: [string, format date-time, always present]
                .kind: [string, = freshness, = volume, = schema_change, = distribution, = check_failed,
                  = run_failed, = run_missed, = run_slow, = sla_breached, = sla_at_risk, = source_error,
                  = downtime, = code_change, = unmeasured, always present]
                .message: [string, always present]
                .diff: [string, 'null', always present]
            .shared:
            - object
            - 'null'
            - always present
            - .type: [string, = warehouse, = producer, always present]
              .name: [string, always present]
              .detail: [string, always present]
              .ended_at: [string, 'null', format date-time, always present]
          .findings: *id030
          .impact: &id045
          - object
          - always present
          - .start: &id038
            - object
            - .id: [string, always present]
              .namespace: [string, always present]
              .name: [string, always present]
              .status: [string, = failing, = bad_data, = not_refreshed, = warning, = at_risk, = unknown,
                = learning, = ok, = no_known_problem, always present]
            .warnings: *id031
            .datasets:
            - array
            - always present
            - '[]':
              - object
              - .id: [string, always present]
                .namespace: [string, always present]
                .name: [string, always present]
                .depth: [integer, always present]
                .via: [string, 'null', always present]
                .via_job: [string, 'null', always present]
                .origins: *id005
                .held_up: [boolean, always present]
                .columns: *id032
                .column_links: &id039
                - array
                - always present
                - '[]':
                  - object
                  - .input_column: [string, 'null', always present]
                    .output_column: [string, 'null', always present]
                    .type: [string, always present]
                    .subtype: [string, 'null', always present]
                    .origin: [string, always present]
                    .guess: [boolean, always present]
                    .via: [string, always present]
                .usage: *id033
                .owners: *id005
                .status: [string, = failing, = bad_data, = not_refreshed, = warning, = at_risk, = unknown,
                  = learning, = ok, = no_known_problem]
                .health: [string, = ok, = warning, = failing, = learning, = unknown, always present]
                .state: [string, = bad_data, = not_refreshed, = at_risk, always present]
            .jobs: &id040
            - array
            - always present
            - '[]':
              - object
              - .id: [string, always present]
                .namespace: [string, always present]
                .name: [string, always present]
                .owners: *id005
                .status: [string, = failing, = bad_data, = not_refreshed, = warning, = at_risk, = unknown,
                  = learning, = ok, = no_known_problem]
            .consumers: *id034
            .owners: *id005
            .truncated: [boolean, always present]
            .goes_deeper: [boolean, always present]
            .slas: *id005
          .totals: &id046
          - object
          - always present
          - .findings: [integer, always present]
            .datasets: [integer, always present]
            .jobs: [integer, always present]
            .consumers: [integer, always present]
            .slas: [integer, always present]
      .new_findings: *id005
      .at: [string, format date-time, always present]
      .settled: [boolean, always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/graph:
- by token read
- by session read
- query dataset_id: [string, 'null', any text, default null]
  query job_id: [string, 'null', any text, default null]
  query consumer_id: [string, 'null', any text, default null]
  query column: *id021
  query at: [string, 'null', any text, format date-time, default null]
  query upstream: [integer, default 1]
  query downstream: [integer, default 1]
  query fanout: [integer, default 10]
  query limit: [integer, default 60]
  response 200: &id051
    application/json:
    - object
    - .nodes: &id036
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .namespace: [string, always present]
          .name: [string, always present]
          .type: [string, = dataset, = job, = consumer, always present]
          .subtype: [string, 'null', always present]
          .integration: [string, 'null', always present]
          .depth: [integer, always present]
          .columns: *id032
          .owners: *id005
          .status: [string, = failing, = bad_data, = not_refreshed, = warning, = at_risk, = unknown, =
              learning, = ok, = no_known_problem, always present]
          .status_kinds: *id009
          .health: [string, = ok, = warning, = failing, = learning, = unknown, always present]
          .kinds: *id009
          .state: [string, 'null', = bad_data, = not_refreshed, = at_risk, = null, always present]
          .incident_ids: *id005
          .upstream: &id035
          - object
          - always present
          - .total: [integer, always present]
            .hidden: [integer, always present]
          .downstream: *id035
      .edges: &id037
      - array
      - always present
      - '[]':
        - object
        - .source: [string, 'null', always present]
          .job_id: [string, 'null', always present]
          .target: [string, 'null', always present]
          .origins: *id005
          .column_links:
          - array
          - always present
          - '[]':
            - object
            - .input_column: [string, 'null', always present]
              .output_column: [string, 'null', always present]
              .type: [string, always present]
              .subtype: [string, 'null', always present]
              .origin: [string, always present]
              .guess: [boolean, always present]
          .last_seen_at: [string, 'null', format date-time, always present]
          .held_up: [boolean, always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/graph/neighbours:
- by token read
- by session read
- query dataset_id: [string, 'null', any text, default null]
  query job_id: [string, 'null', any text, default null]
  query consumer_id: [string, 'null', any text, default null]
  query column: *id021
  query at: [string, 'null', any text, format date-time, default null]
  query direction: [string, = downstream, = upstream, default "downstream"]
  query q: [string, 'null', any text, default null]
  query shown: *id021
  query limit: [integer, default 20]
  query cursor: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .nodes: *id036
      .edges: *id037
      .total: [integer, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/impact: &id087
- by token read
- by session read
- query namespace: [string, any text]
  query name: [string, any text]
  query job: [string, any text]
  query column: [string, any text]
  query depth: [integer]
  query at: [string, any text, format date-time]
  query limit: [integer, default 10000]
  query format: [string, = json, = csv]
  response 200:
    application/json:
    - object
    - .start: *id038
      .warnings: *id031
      .datasets:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .namespace: [string, always present]
          .name: [string, always present]
          .depth: [integer, always present]
          .via: [string, 'null', always present]
          .via_job: [string, 'null', always present]
          .origins: *id005
          .held_up: [boolean, always present]
          .columns: *id032
          .column_links: *id039
          .usage: *id033
          .owners: *id005
          .status: [string, = failing, = bad_data, = not_refreshed, = warning, = at_risk, = unknown, =
              learning, = ok, = no_known_problem]
          .health: [string, = ok, = warning, = failing, = learning, = unknown, always present]
      .jobs: *id040
      .consumers: *id034
      .owners: *id005
      .truncated: [boolean, always present]
      .goes_deeper: [boolean, always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/impact-rows:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query dataset_id: [string, 'null', any text, default null]
  query job_id: [string, 'null', any text, default null]
  query incident_id: [string, 'null', any text, default null]
  query column: [string, 'null', any text, default null]
  query direction: [string, = downstream, = upstream, default "downstream"]
  query depth: [integer, 'null', default null]
  query at: [string, 'null', any text, format date-time, default null]
  query type: &id071
  - array
  - '[]': [= dataset, = job, = consumer]
  query status: *id008
  query state: *id008
  query health: *id041
  query team: [string, 'null', any text, default null]
  query q: [string, 'null', any text, default null]
  query format: [string, = json, = csv, default "json"]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .namespace: [string, always present]
          .name: [string, always present]
          .type: [string, = dataset, = job, = consumer, always present]
          .depth: [integer, 'null', always present]
          .via: *id004
          .columns: *id032
          .usage: *id033
          .owners: *id005
          .status: [string, = failing, = bad_data, = not_refreshed, = warning, = at_risk, = unknown, =
              learning, = ok, = no_known_problem, always present]
          .health: [string, = ok, = warning, = failing, = learning, = unknown, always present]
          .state: [string, 'null', = bad_data, = not_refreshed, = at_risk, = null, always present]
      .next: [string, 'null', always present]
      .warnings: *id005
      .teams:
      - array
      - always present
      - '[]':
        - object
        - .team: [string, always present]
          .count: [integer, always present]
      .total: [integer, always present]
      .truncated: [boolean, always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/incident-summaries:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query state: [string, 'null', = open, = acknowledged, = resolved, = unresolved, = null, default null]
  query severity: &id042
  - array
  - '[]': [= critical, = high, = medium, = low]
  query order: [string, = newest, = severity, default "newest"]
  query team: [string, 'null', any text, default null]
  query mine: [boolean, default false]
  query my_teams: [boolean, default false]
  query with_reached: [boolean, default false]
  query environment: [string, 'null', any text, default null]
  query dataset_id: [string, 'null', any text, default null]
  query job_id: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .url: [string, always present]
          .state: [string, = open, = acknowledged, = resolved, always present]
          .severity: [string, = critical, = high, = medium, = low, always present]
          .environment: [string, always present]
          .title: [string, always present]
          .opened_at: [string, format date-time, always present]
          .acknowledged_at: [string, 'null', format date-time, always present]
          .resolved_at: [string, 'null', format date-time, always present]
          .resolution: [string, 'null', = mended, = no_longer_monitored, = retired, = accepted, = superseded,
            = by_hand, = null, always present]
          .assignee: [string, 'null', always present]
          .assignee_id: [string, 'null', always present]
          .owners: *id005
          .root_cause:
          - object
          - always present
          - .dataset: *id004
            .column: [string, 'null', always present]
            .job: *id004
            .since: [string, format date-time, always present]
            .kind: [string, = freshness, = volume, = schema_change, = distribution, = check_failed, =
                run_failed, = run_missed, = run_slow, = sla_breached, = sla_at_risk, = source_error, =
                downtime, = code_change, = unmeasured, always present]
          .findings: [integer, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/incidents:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query state: [string, 'null', = open, = acknowledged, = resolved, = unresolved, = null, default null]
  query severity: *id042
  query order: [string, = newest, = severity, default "newest"]
  query team: [string, 'null', any text, default null]
  query mine: [boolean, default false]
  query my_teams: [boolean, default false]
  query with_reached: [boolean, default false]
  query environment: [string, 'null', any text, default null]
  query dataset_id: [string, 'null', any text, default null]
  query job_id: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items: *id043
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/incidents/{incident_id}:
- by token read
- by session read
- path incident_id: [string, any text, required]
  query limit: [integer, 'null', default null]
  response 200: &id050
    application/json:
    - object
    - .id: [string, always present]
      .url: [string, always present]
      .state: [string, = open, = acknowledged, = resolved, always present]
      .severity: [string, = critical, = high, = medium, = low, always present]
      .environment: [string, always present]
      .title: [string, always present]
      .opened_at: [string, format date-time, always present]
      .acknowledged_at: [string, 'null', format date-time, always present]
      .resolved_at: [string, 'null', format date-time, always present]
      .resolution: [string, 'null', = mended, = no_longer_monitored, = retired, = accepted, = superseded,
        = by_hand, = null, always present]
      .assignee: [string, 'null', always present]
      .assignee_id: [string, 'null', always present]
      .owners: *id005
      .owners_reason: [string, always present]
      .absorbed: *id005
      .root_cause: *id044
      .findings: *id030
      .impact: *id045
      .totals: *id046
      .evidence:
      - object
      - always present
      - .finding_id: [string, always present]
        .metric:
        - object
        - 'null'
        - always present
        - .finding_id: [string, always present]
          .dataset_id: [string, 'null', always present]
          .job_id: [string, 'null', always present]
          .metric: [string, = row_count, = rows_so_far, = rows_written, = total_rows, = bytes_written,
            = total_bytes, = duplicate_count, = null_share, = categories, = mean, = p50, = p95, = p05,
            = distinct_count, = zero_share, = negative_share, = update_interval_seconds, = duration_seconds,
            = run_interval_seconds, always present]
          .column: [string, 'null', always present]
        .schema_change:
        - object
        - 'null'
        - always present
        - .observer: [string, always present]
          .since: [string, format date-time, always present]
          .columns: *id011
          .changes: *id047
        .code_diff: [string, 'null', always present]
        .error:
        - object
        - 'null'
        - always present
        - .run_id: [string, always present]
          .job_id: [string, always present]
          .at: [string, format date-time, always present]
          .text: [string, 'null', always present]
      .teams:
      - array
      - always present
      - '[]':
        - object
        - .team: [string, 'null', always present]
          .datasets: [integer, always present]
          .jobs: [integer, always present]
          .consumers: [integer, always present]
          .slas: [integer, always present]
      .alerts:
      - array
      - always present
      - '[]':
        - object
        - .type: [string, always present]
          .channel: [string, always present]
          .team: [string, 'null', always present]
          .role: [string, = cause, = affected, always present]
          .reason: [string, always present]
          .created_at: [string, format date-time, always present]
          .state: [string, = waiting, = retrying, = delivered, = failed, always present]
          .attempts: [integer, always present]
          .delivered_at: [string, 'null', format date-time, always present]
          .error: [string, 'null', always present]
      .timeline: &id049
      - array
      - always present
      - '[]':
        - object
        - .at: [string, format date-time, always present]
          .type: [string, always present]
          .actor: [string, 'null', always present]
          .text: [string, always present]
      .silences: *id048
      .open_anomalies: [integer, always present]
      .marked_as_expected: *id049
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/incidents/{incident_id}/acknowledge:
- by token write
- by session write
- path incident_id: [string, any text, required]
  query limit: [integer, 'null', default null]
  body:
    application/json:
    - object
    - .actor: [string, 'null', any text, default null]
  response 200: *id050
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/incidents/{incident_id}/assign:
- by token write
- by session write
- path incident_id: [string, any text, required]
  query limit: [integer, 'null', default null]
  body:
  - required
  - application/json:
    - object
    - .actor: [string, 'null', any text, default null]
      .assignee_id: [string, any text]
      .assignee: [string, 'null', any text]
  response 200: *id050
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/incidents/{incident_id}/comments:
- by token write
- by session write
- path incident_id: [string, any text, required]
  query limit: [integer, 'null', default null]
  body:
  - required
  - application/json:
    - object
    - .actor: [string, 'null', any text, default null]
      .text: [string, any text, required]
  response 201: *id050
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/incidents/{incident_id}/expected:
- by token write
- by session write
- path incident_id: [string, any text, required]
  query limit: [integer, 'null', default null]
  body:
    application/json:
    - object
    - .actor: [string, 'null', any text, default null]
      .action: [string, = expected, = new_normal, default "expected"]
      .text: [string, 'null', any text, default null]
  response 200: *id050
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
DELETE /api/v1/incidents/{incident_id}/expected:
- by token write
- by session write
- path incident_id: [string, any text, required]
  query limit: [integer, 'null', default null]
  response 200: *id050
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/incidents/{incident_id}/graph:
- by token read
- by session read
- path incident_id: [string, any text, required]
  query limit: [integer, default 20]
  response 200: *id051
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/incidents/{incident_id}/resolve:
- by token write
- by session write
- path incident_id: [string, any text, required]
  query limit: [integer, 'null', default null]
  body:
    application/json:
    - object
    - .actor: [string, 'null', any text, default null]
      .text: [string, 'null', any text, default null]
  response 200: *id050
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/job-namespaces: *id052
GET /api/v1/jobs:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query namespace: [string, 'null', any text, default null]
  query name: [string, 'null', any text, default null]
  query q: [string, 'null', any text, default null]
  query team: [string, 'null', any text, default null]
  query environment: [string, 'null', any text, default null]
  query status: *id008
  query health: *id041
  query kind: *id025
  query parent_id: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .namespace: [string, always present]
          .name: [string, always present]
          .environment: [string, always present]
          .owners: *id005
          .status: [string, = failing, = bad_data, = not_refreshed, = warning, = at_risk, = unknown, =
              learning, = ok, = no_known_problem, always present]
          .health: [string, = ok, = warning, = failing, = learning, = unknown, always present]
          .kinds: *id009
          .last_run: &id053
          - object
          - 'null'
          - always present
          - .id: [string, always present]
            .run_id: [string, always present]
            .job_id: [string, always present]
            .parent_id: [string, 'null', always present]
            .state: [string, = running, = completed, = failed, = aborted, = skipped, = unknown, always
                present]
            .started_at: [string, 'null', format date-time, always present]
            .ended_at: [string, 'null', format date-time, always present]
            .nominal_at: [string, 'null', format date-time, always present]
            .error: [string, 'null', always present]
          .parent_id: [string, 'null', always present]
          .integration: [string, 'null', always present]
          .type: [string, 'null', always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/jobs/runs/{run_id}:
- by token read
- by session read
- path run_id: [string, any text, required]
  response default: *id003
  response 200: *id006
  response 401: *id002
  response 403: *id002
GET /api/v1/jobs/runs/{run_id}/facets:
- by token read
- by session read
- path run_id: [string, any text, required]
  query type: [string, = JOB, = RUN, required]
  response default: *id003
  response 200: *id006
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/jobs/runs/{run_id}/{transition}:
- response 405
- by token write
- by session write
- path run_id: [string, any text, required]
  path transition: [string, any text, required]
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/jobs/{job_id}:
- by token read
- by session read
- path job_id: [string, any text, required]
  query at: [string, 'null', any text, format date-time, default null]
  response 200:
    application/json:
    - object
    - .id: [string, always present]
      .namespace: [string, always present]
      .name: [string, always present]
      .environment: [string, always present]
      .owners: *id005
      .status: [string, = failing, = bad_data, = not_refreshed, = warning, = at_risk, = unknown, = learning,
        = ok, = no_known_problem, always present]
      .health: [string, = ok, = warning, = failing, = learning, = unknown, always present]
      .kinds: *id009
      .last_run: *id053
      .parent_id: [string, 'null', always present]
      .integration: [string, 'null', always present]
      .type: [string, 'null', always present]
      .retired_at: [string, 'null', format date-time, always present]
      .inputs: *id022
      .outputs: *id022
      .edges:
      - array
      - always present
      - '[]':
        - object
        - .input_id: [string, 'null', always present]
          .output_id: [string, 'null', always present]
          .origin: [string, = event, = sql, = manifest, = declaration, = warehouse, always present]
          .valid_from: [string, format date-time, always present]
          .last_seen_at: [string, 'null', format date-time, always present]
      .waits_for: *id022
      .holds_up: *id022
      .sql_problems: *id005
      .description: [string, 'null', always present]
      .tags: *id054
      .facets: [object, .*, always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
DELETE /api/v1/jobs/{job_id}:
- response 204
- by token write
- by session write
- path job_id: [string, any text, required]
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/jobs/{job_id}/adjustments:
- by token read
- by session read
- path job_id: [string, any text, required]
  query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200: *id055
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/jobs/{job_id}/adjustments:
- by token write
- by session write
- path job_id: [string, any text, required]
  body: *id056
  response 201: *id028
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/jobs/{job_id}/code-changes:
- by token read
- by session read
- path job_id: [string, any text, required]
  query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .at: [string, format date-time, always present]
          .run_id: [string, always present]
          .previous_run_id: [string, always present]
          .diff: [string, 'null', always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/jobs/{job_id}/metrics:
- by token read
- by session read
- path job_id: [string, any text, required]
  query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200: *id057
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/jobs/{job_id}/metrics/{metric}:
- by token read
- by session read
- path job_id: [string, any text, required]
  path metric: [string, any text, required]
  query column: [string, any text]
  query origin: [= events, = catalog, = monitor]
  query job_id: [string, any text]
  query until: [string, any text, format date-time]
  query limit: [integer]
  query daily: [boolean]
  query method: [= auto, = zscore, = mad, = consensus]
  query sensitivity: [= low, = medium, = high]
  query threshold: [number]
  query holidays: [string, any text]
  response 200: *id058
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/jobs/{job_id}/runs:
- by token read
- by session read
- path job_id: [string, any text, required]
  query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200: &id074
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .run_id: [string, always present]
          .job_id: [string, always present]
          .parent_id: [string, 'null', always present]
          .state: [string, = running, = completed, = failed, = aborted, = skipped, = unknown, always present]
          .started_at: [string, 'null', format date-time, always present]
          .ended_at: [string, 'null', format date-time, always present]
          .nominal_at: [string, 'null', format date-time, always present]
          .error: [string, 'null', always present]
          .job: *id004
          .failed_children: [integer, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/jobs/{job_id}/silences:
- by token read
- by session read
- path job_id: [string, any text, required]
  query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200: *id059
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/jobs/{job_id}/statistics:
- by token read
- by session read
- path job_id: [string, any text, required]
  query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query until: [string, any text, format date-time]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .window: [string, always present]
          .runs: [integer, always present]
          .completed: [integer, always present]
          .failed: [integer, always present]
          .retried: [integer, always present]
          .success_rate: [number, 'null', always present]
          .duration_seconds: &id060
          - object
          - 'null'
          - always present
          - .p50: [number, always present]
            .p95: [number, always present]
            .p99: [number, always present]
          .scheduling_lag_seconds: *id060
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/jobs/{job_id}/status:
- by token read
- by session read
- path job_id: [string, any text, required]
  response 200: *id020
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/kafka:
- by token read
- by session read
- response 200:
    application/json:
    - object
    - .group:
      - object
      - 'null'
      - always present
      - .group_id: [string, always present]
        .topics: *id005
        .consumers: [integer, always present]
        .partitions:
        - array
        - always present
        - '[]':
          - object
          - .topic: [string, always present]
            .partition: [integer, always present]
            .offset: [integer, always present]
            .end_offset: [integer, always present]
            .lag: [integer, always present]
        .measured_at: [string, 'null', format date-time, always present]
        .read_until: [string, 'null', format date-time, always present]
        .error: [string, 'null', always present]
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/lineage:
- by token read
- by session read
- query nodeId: [string, any text, required]
  query depth: [integer, default 20]
  response default: *id003
  response 200: *id006
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/lineage:
- response 201
- by token ingest
- by session ingest
- body: &id061
  - required
  - application/json: [object]
  response default: *id003
  response 401: *id002
  response 403: *id002
POST /api/v1/lineage/batch:
- by token ingest
- by session ingest
- body:
  - required
  - application/json:
    - array
    - '[]': [object]
  response 200:
    application/json:
    - object
    - .status: [string, always present]
      .summary:
      - object
      - always present
      - .received: [integer, always present]
        .successful: [integer, always present]
        .failed: [integer, always present]
        .retriable: [integer, always present]
        .non_retriable: [integer, always present]
      .failed_events:
      - array
      - always present
      - '[]':
        - object
        - .index: [integer, always present]
          .reason: [string, always present]
          .retriable: [boolean, always present]
  response default: *id003
  response 401: *id002
  response 403: *id002
POST /api/v1/marquez-import/catalog:
- by token ingest
- by session ingest
- body: *id061
  response 200:
    application/json:
    - object
    - .annotated: [integer, always present]
      .added: [integer, always present]
      .problems: *id005
  response default: *id003
  response 401: *id002
  response 403: *id002
POST /api/v1/marquez-import/events:
- by token ingest
- by session ingest
- body: *id061
  response 200:
    application/json:
    - object
    - .stored: [integer, always present]
      .known: [integer, always present]
      .refused:
      - array
      - always present
      - '[]':
        - object
        - .index: [integer, always present]
          .reason: [string, always present]
      .backlog: [integer, always present]
  response default: *id003
  response 401: *id002
  response 403: *id002
POST /api/v1/marquez-import/finish:
- by token ingest
- by session ingest
- body: *id061
  response 200:
    application/json:
    - object
    - .backlog: [integer, always present]
  response default: *id003
  response 401: *id002
  response 403: *id002
POST /api/v1/marquez-import/start:
- by token ingest
- by session ingest
- body: *id061
  response 200:
    application/json:
    - object
    - .windows:
      - array
      - always present
      - '[]':
        - object
        - .after: [string, format date-time, always present]
          .before: [string, format date-time, always present]
          .counted: [integer, 'null', always present]
          .served: [integer, always present]
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/namespaces: &id082
- by token read
- by session read
- query limit: [integer, default 100]
  query offset: [integer, default 0]
  response default: *id003
  response 200: *id006
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/namespaces/{names}:
- by token read
- by session read
- path names: [string, any text, required]
  query limit: [integer, default 100]
  query offset: [integer, default 0]
  response default: *id003
  response 200: *id006
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/namespaces/{names}: &id062
- response 405
- by token write
- by session write
- path names: [string, any text, required]
  response default: *id003
  response 401: *id002
  response 403: *id002
PUT /api/v1/namespaces/{names}: *id062
DELETE /api/v1/namespaces/{names}: *id062
GET /api/v1/overview:
- by token read
- by session read
- query team: [string, 'null', any text, default null]
  query environment: [string, 'null', any text, default null]
  query days: [integer, default 14]
  query interval: [string, = day, = hour, default "day"]
  query limit: [integer, default 10]
  response 200:
    application/json:
    - object
    - .incidents: &id063
      - object
      - always present
      - .critical: [integer, always present]
        .high: [integer, always present]
        .medium: [integer, always present]
        .low: [integer, always present]
      .incidents_with_reached: *id063
      .slas:
      - object
      - always present
      - .at_risk: [integer, always present]
        .breached: [integer, always present]
        .findings: *id030
      .datasets: &id064
      - object
      - always present
      - .ok: [integer, always present]
        .warning: [integer, always present]
        .failing: [integer, always present]
        .learning: [integer, always present]
        .unknown: [integer, always present]
      .dataset_statuses: &id065
      - object
      - always present
      - .failing: [integer, always present]
        .bad_data: [integer, always present]
        .not_refreshed: [integer, always present]
        .warning: [integer, always present]
        .at_risk: [integer, always present]
        .unknown: [integer, always present]
        .learning: [integer, always present]
        .ok: [integer, always present]
        .no_known_problem: [integer, always present]
      .jobs: *id064
      .job_statuses: *id065
      .worst_datasets: *id066
      .timeline:
      - array
      - always present
      - '[]':
        - object
        - .start: [string, format date-time, always present]
          .end: [string, format date-time, always present]
          .kinds:
          - array
          - always present
          - '[]':
            - object
            - .kind: [string, = freshness, = volume, = schema_change, = distribution, = check_failed,
                = run_failed, = run_missed, = run_slow, = sla_breached, = sla_at_risk, = source_error,
                = downtime, always present]
              .count: [integer, always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/people:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query q: [string, 'null', any text, default null]
  query active: [boolean, default false]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]': &id067
        - object
        - .id: [string, always present]
          .name: [string, always present]
          .email: [string, 'null', always present]
          .role: [string, 'null', = viewer, = member, = admin, = null, always present]
          .teams: *id005
          .state: [string, = active, = disabled, = no_role, = inactive, always present]
          .signed_in_at: [string, format date-time, always present]
          .active_until: [string, format date-time, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/people/{person_id}/disable: &id068
- by token admin
- by session admin
- path person_id: [string, any text, required]
  response 200:
    application/json: *id067
  response default: *id003
  response 401: *id002
  response 403: *id002
POST /api/v1/people/{person_id}/enable: *id068
GET /api/v1/permission:
- by token read
- by session read
- query incident_id: [string, 'null', any text, default null]
  query finding_id: [integer, 'null', default null]
  query silence_id: [integer, 'null', default null]
  query subject_id: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .allowed: [boolean, always present]
      .reason: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/personal-tokens:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200: &id083
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]': &id069
        - object
        - .id: [string, always present]
          .name: [string, always present]
          .scopes: *id005
          .namespaces: *id005
          .teams: *id032
          .person_id: [string, 'null', always present]
          .created_at: [string, format date-time, always present]
          .revoked_at: [string, 'null', format date-time, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/personal-tokens:
- by token read
- by session read
- body:
  - required
  - application/json:
    - object
    - .name: [string, any text, required]
      .scopes: &id084
      - array
      - required
      - '[]': [= ingest, = read, = write, = admin]
      .teams: *id021
  response 201: &id085
    application/json:
    - object
    - .id: [string, always present]
      .name: [string, always present]
      .scopes: *id005
      .namespaces: *id005
      .teams: *id032
      .person_id: [string, 'null', always present]
      .created_at: [string, format date-time, always present]
      .revoked_at: [string, 'null', format date-time, always present]
      .token: [string, always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
DELETE /api/v1/personal-tokens/{token_id}:
- by token read
- by session read
- path token_id: [string, any text, required]
  response 200: &id086
    application/json: *id069
  response default: *id003
  response 401: *id002
  response 403: *id002
POST /api/v1/rebuild:
- by token admin
- by session admin
- response 200: *id070
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/rebuild:
- by token admin
- by session admin
- response 200:
    application/json:
    - object
    - .running:
      - object
      - 'null'
      - always present
      - .done: [integer, always present]
        .total: [integer, always present]
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/recent-events: &id077
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .received_at: [string, format date-time, always present]
          .state: [string, = pending, = projected, = set_aside, always present]
          .reason: [string, 'null', always present]
          .bytes: [integer, always present]
          .event_time: [string, 'null', always present]
          .event_type: [string, 'null', always present]
          .producer: [string, 'null', always present]
          .namespace: [string, 'null', always present]
          .job: [string, 'null', always present]
          .dataset: [string, 'null', always present]
          .run_id: [string, 'null', always present]
          .inputs: [integer, always present]
          .outputs: [integer, always present]
          .topic: [string, 'null', always present]
          .partition: [integer, 'null', always present]
          .offset: [integer, 'null', always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/retirement-candidates:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query match: [string, any text, required]
  query type: *id071
  query namespace: [string, 'null', any text, default null]
  query environment: [string, 'null', any text, default null]
  query retired: [boolean, default false]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .namespace: [string, always present]
          .name: [string, always present]
          .type: [string, = dataset, = job, = consumer, always present]
          .environment: [string, always present]
          .retired_at: [string, 'null', format date-time, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/retirements: &id072
- response 204
- by token write
- by session write
- body:
  - required
  - application/json:
    - object
    - .ids: *id014
      .actor: [string, 'null', any text, default null]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/retirements/undo: *id072
GET /api/v1/runlineage/upstream:
- by token read
- by session read
- query runId: [string, any text, required]
  query depth: [integer, default 20]
  response default: *id003
  response 200: *id006
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/runs/{run_id}:
- by token read
- by session read
- path run_id: [string, any text, required]
  response 200:
    application/json:
    - object
    - .id: [string, always present]
      .run_id: [string, always present]
      .job_id: [string, always present]
      .parent_id: [string, 'null', always present]
      .state: [string, = running, = completed, = failed, = aborted, = skipped, = unknown, always present]
      .started_at: [string, 'null', format date-time, always present]
      .ended_at: [string, 'null', format date-time, always present]
      .nominal_at: [string, 'null', format date-time, always present]
      .error: [string, 'null', always present]
      .job: *id004
      .failed_children: [integer, always present]
      .inputs: &id073
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .namespace: [string, always present]
          .name: [string, always present]
          .rows: [integer, 'null', always present]
          .bytes: [integer, 'null', always present]
          .change: [string, 'null', always present]
          .facets: [object, .*, always present]
      .outputs: *id073
      .facets: [object, .*, always present]
      .job_facets: [object, .*, always present]
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/runs/{run_id}/children:
- by token read
- by session read
- path run_id: [string, any text, required]
  query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200: *id074
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/scans:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query source: [string, 'null', any text, default null]
  query dataset_id: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .source: [string, always present]
          .dataset_id: [string, 'null', always present]
          .dataset: *id004
          .at: [string, format date-time, always present]
          .seconds: [number, always present]
          .statements: [integer, always present]
          .rows: [integer, always present]
          .sample_share: [number, 'null', always present]
          .error: [string, 'null', always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/search:
- by token read
- by session read
- query q: [string, any text, required]
  query type:
  - array
  - '[]': [string, = dataset, = job, = consumer, = column]
  query limit: [integer, default 20]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .namespace: [string, always present]
          .name: [string, always present]
          .type: [string, = dataset, = job, = consumer, = column, always present]
          .column: [string, 'null', always present]
          .environment: [string, always present]
          .owners: *id005
          .status: [string, = failing, = bad_data, = not_refreshed, = warning, = at_risk, = unknown, =
              learning, = ok, = no_known_problem, always present]
          .health: [string, = ok, = warning, = failing, = learning, = unknown, always present]
      .next: [string, 'null', always present]
      .truncated: [boolean, always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/session: &id076
  response 200: &id075
    application/json:
    - object
    - .required: [boolean, always present]
      .name: [string, 'null', always present]
      .scopes: *id005
      .csrf_token: [string, 'null', always present]
      .teams: *id031
      .person: *id067
      .sign_in:
      - object
      - .method: [string, = oidc, = proxy, always present]
        .url: [string, 'null', always present]
        .label: [string, 'null', always present]
        .refusal: [string, 'null', always present]
  response default: *id003
POST /api/v1/session:
  body:
  - required
  - application/json:
    - object
    - .token: [string, any text, required]
  response 200: *id075
  response default: *id003
  response 400: *id002
DELETE /api/v1/session: *id076
GET /api/v1/session/oidc:
- response 303
- query return_to: [string, 'null', any text, default null]
  response default: *id003
  response 400: *id002
GET /api/v1/session/oidc/callback:
- response 303
- response default: *id003
GET /api/v1/set-aside-events: *id077
GET /api/v1/silences:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query expired: [boolean, default false]
  response 200: *id059
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/silences:
- by token write
- by session write
- body:
  - required
  - application/json:
    - object
    - .match: [object, .*, required]
      .starts_at: [string, any text, format date-time]
      .ends_at: [string, any text, format date-time, required]
      .comment: [string, any text, required]
      .created_by: [string, 'null', any text, default null]
  response 201: &id079
    application/json: *id078
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/silences/preview:
- by token read
- by session read
- query severity: *id021
  query team: *id021
  query kind: *id021
  query dataset: *id021
  query job: *id021
  query namespace: *id021
  query tag: *id021
  query channel: *id021
  query incident: *id021
  response 200:
    application/json:
    - object
    - .incidents:
      - array
      - always present
      - '[]':
        - object
        - .id: [string, always present]
          .title: [string, always present]
      .truncated: [boolean, always present]
      .datasets: *id005
      .total_datasets: [integer, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/silences/{silence_id}:
- by token read
- by session read
- path silence_id: [integer, required]
  response 200: *id079
  response default: *id003
  response 401: *id002
  response 403: *id002
DELETE /api/v1/silences/{silence_id}:
- by token write
- by session write
- path silence_id: [integer, required]
  response 200: *id079
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/sla-violations:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query name: [string, any text, required]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .check: [string, always present]
          .started_at: [string, format date-time, always present]
          .ended_at: [string, 'null', format date-time, always present]
          .message: [string, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/slas:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  query dataset_id: [string, 'null', any text, default null]
  query team: [string, 'null', any text, default null]
  query name: [string, 'null', any text, default null]
  query days: [integer, default 30]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .name: [string, always present]
          .table: [string, always present]
          .dataset: *id004
          .schedule: [string, 'null', always present]
          .state: [string, = met, = at_risk, = breached, = unknown, always present]
          .unknown_because: [string, 'null', always present]
          .checked_at: [string, 'null', format date-time, always present]
          .checks: *id080
          .risks: *id005
          .compliance_rate: [number, 'null', always present]
          .evaluations: [integer, always present]
          .days:
          - array
          - always present
          - '[]':
            - object
            - .day: [string, format date, always present]
              .evaluations: [integer, always present]
              .met: [integer, always present]
          .deadlines:
          - array
          - always present
          - '[]':
            - object
            - .check: [string, always present]
              .due_at: [string, format date-time, always present]
              .missed: [boolean, always present]
              .last_arrived_at: [string, 'null', format date-time, always present]
          .arrival:
          - object
          - 'null'
          - always present
          - .estimated_at: [string, format date-time, always present]
            .path: *id022
            .blocker: *id004
            .trouble: [string, 'null', always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/sources:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .name: [string, always present]
          .scanned_at: [string, 'null', format date-time, always present]
          .tables: [integer, always present]
          .monitored_tables: [integer, always present]
          .unmatched_monitors: *id005
          .error: [string, 'null', always present]
          .error_since: [string, 'null', format date-time, always present]
          .lineage:
          - object
          - 'null'
          - always present
          - .views: &id081
            - object
            - 'null'
            - always present
            - .read_at: [string, 'null', format date-time, always present]
              .problem: [string, 'null', always present]
            .history: *id081
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/status:
- by token read
- by session read
- response 200:
    application/json:
    - object
    - .version: [string, always present]
      .events: [integer, always present]
      .backlog: [integer, always present]
      .set_aside: [integer, always present]
      .pending: [integer, always present]
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/tags: *id082
PUT /api/v1/tags/{tag}:
- response 405
- by token write
- by session write
- path tag: [string, any text, required]
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/teams:
- by token read
- by session read
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200:
    application/json:
    - object
    - .items:
      - array
      - always present
      - '[]':
        - object
        - .name: [string, always present]
          .configured: [boolean, always present]
          .datasets: [integer, always present]
          .jobs: [integer, always present]
          .consumers: [integer, always present]
          .incidents: [integer, always present]
      .next: [string, 'null', always present]
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
GET /api/v1/tokens:
- by token admin
- by session admin
- query limit: [integer, default 100]
  query cursor: [string, 'null', any text, default null]
  response 200: *id083
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
POST /api/v1/tokens:
- by token admin
- by session admin
- body:
  - required
  - application/json:
    - object
    - .name: [string, any text, required]
      .scopes: *id084
      .teams: *id021
      .namespaces: *id021
  response 201: *id085
  response default: *id003
  response 400: *id002
  response 401: *id002
  response 403: *id002
DELETE /api/v1/tokens/{token_id}:
- by token admin
- by session admin
- path token_id: [string, any text, required]
  response 200: *id086
  response default: *id003
  response 401: *id002
  response 403: *id002
GET /api/v1/upstream: *id087
