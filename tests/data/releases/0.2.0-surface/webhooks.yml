incident 1 opened, to finance:
  headers: [webhook-id, webhook-timestamp, webhook-signature, content-type application/json]
  body:
  - object
  - .type: [string, = incident.opened]
    .timestamp: [string, '= 2026-03-02T10:10:00Z']
    .data:
    - object
    - .team: [string, = finance]
      .role: [string, = affected]
      .reason: [string]
      .occasion: [string, = opened]
      .incident:
      - object
      - .id: [string, = 1]
        .url: [string, '= https://downriver.example.com/incidents/1']
        .state: [string, = open]
        .severity: [string, = critical]
        .environment: [string, = production]
        .title: [string]
        .opened_at: [string, '= 2026-03-02T10:10:00Z']
        .acknowledged_at: ['null']
        .resolved_at: ['null']
        .resolution: ['null']
        .assignee: ['null']
        .assignee_id: ['null']
        .owners: &id002
        - array
        - '[]': [string, = ingest]
        .owners_reason: [string]
        .absorbed: [array]
        .root_cause: &id003
        - object
        - .segment: ['null']
          .segment_sql: ['null']
          .trend: ['null']
          .kind: [string, = run_failed]
          .dataset: &id010
          - object
          - .id: [string, = af574ad1-4440-0448-9724-3bf771533cc0]
            .namespace: [string, '= postgres://warehouse:5432']
            .name: [string, = orders]
          .column: ['null']
          .job: &id001
          - object
          - .id: [string, = 971ffa70-b02a-1ad3-c278-aa496c0b2692]
            .namespace: [string, = jobs]
            .name: [string, = load]
          .since: [string, '= 2026-03-02T10:10:00Z']
          .message: [string]
          .diff: ['null']
          .evidence: &id011
          - array
          - '[]': [string]
          .runners_up:
          - array
          - '[]':
            - object
            - .segment: ['null']
              .segment_sql: ['null']
              .trend: ['null']
              .kind: [string, = unmeasured]
              .dataset:
              - object
              - .id: [string, = 0187e15a-b4fb-e174-78bd-3f7af17c3897]
                .namespace: [string, '= postgres://warehouse:5432']
                .name: [string, = raw]
              .column: ['null']
              .job: ['null']
              .since: [string, '= 2026-03-02T10:10:00Z']
              .message: [string]
              .diff: ['null']
          .shared: ['null']
        .findings: &id004
        - array
        - '[]':
          - object
          - .segment: ['null']
            .segment_sql: ['null']
            .trend: ['null']
            .id: [string]
            .kind: [string, = run_failed]
            .level: [string, = failing]
            .dataset: ['null']
            .column: ['null']
            .job: *id001
            .metric: ['null']
            .observed: ['null']
            .expected: ['null']
            .message: [string]
            .since: [string, '= 2026-03-02T10:10:00Z']
            .resolved_at: ['null']
            .resolution: ['null']
            .incident_id: [string, = 1]
        .impact: &id005
        - object
        - .datasets:
          - array
          - '[]':
            - object
            - .id: [string, = 39dc9342-2f54-9036-fdbb-9e5db778b9e5, = af574ad1-4440-0448-9724-3bf771533cc0]
              .namespace: [string, '= postgres://warehouse:5432']
              .name: [string, = revenue, = orders]
              .depth: [number, = 2, = 1]
              .via: [string, = af574ad1-4440-0448-9724-3bf771533cc0, 'null']
              .via_job: [string, = 2ccb8f40-5634-0e28-171a-3f24d1f9efe3, = 971ffa70-b02a-1ad3-c278-aa496c0b2692]
              .origins:
              - array
              - '[]': [string, = event, = sql]
              .held_up: [boolean, = false]
              .columns: ['null']
              .column_links: [array]
              .owners:
              - array
              - '[]': [string, = finance, = ingest]
              .health: [string, = ok, = learning]
              .usage: ['null']
              .state: [string, = not_refreshed]
          .jobs: &id013
          - array
          - '[]':
            - object
            - .id: [string, = 2ccb8f40-5634-0e28-171a-3f24d1f9efe3]
              .namespace: [string, = jobs]
              .name: [string, = build]
              .owners: [array]
          .consumers: &id014
          - array
          - '[]':
            - object
            - .id: [string, = ad28eaf5-a3b3-e5f9-0b39-5e0579a84946]
              .namespace: [string, = downriver]
              .name: [string, = board]
              .type: [string, = dashboard]
              .url: ['null']
              .tier: ['null']
              .owners: &id012
              - array
              - '[]': [string, = finance]
          .owners:
          - array
          - '[]': [string, = ingest, = finance]
          .truncated: [boolean, = false]
          .goes_deeper: [boolean, = false]
          .slas: &id015
          - array
          - '[]': [string, = fresh]
        .totals: &id006
        - object
        - .datasets: [number, = 2]
          .jobs: [number, = 1]
          .consumers: [number, = 1]
          .slas: [number, = 1]
          .findings: [number, = 1]
        .yours: &id007
        - object
        - .consumers: &id016
          - array
          - '[]':
            - object
            - .id: [string, = ad28eaf5-a3b3-e5f9-0b39-5e0579a84946]
              .namespace: [string, = downriver]
              .name: [string, = board]
          .datasets:
          - array
          - '[]':
            - object
            - .id: [string, = 39dc9342-2f54-9036-fdbb-9e5db778b9e5]
              .namespace: [string, '= postgres://warehouse:5432']
              .name: [string, = revenue]
              .state: [string, = not_refreshed]
          .totals: &id017
          - object
          - .consumers: [number, = 1]
            .datasets: [number, = 1]
incident 1 opened, to ingest:
  headers: [webhook-id, webhook-timestamp, webhook-signature, content-type application/json]
  body:
  - object
  - .type: [string, = incident.opened]
    .timestamp: [string, '= 2026-03-02T10:10:00Z']
    .data:
    - object
    - .team: [string, = ingest]
      .role: [string, = cause]
      .reason: [string]
      .occasion: [string, = opened]
      .incident:
      - object
      - .id: [string, = 1]
        .url: [string, '= https://downriver.example.com/incidents/1']
        .state: [string, = open]
        .severity: [string, = critical]
        .environment: [string, = production]
        .title: [string]
        .opened_at: [string, '= 2026-03-02T10:10:00Z']
        .acknowledged_at: ['null']
        .resolved_at: ['null']
        .resolution: ['null']
        .assignee: ['null']
        .assignee_id: ['null']
        .owners: *id002
        .owners_reason: [string]
        .absorbed: [array]
        .root_cause: *id003
        .findings: *id004
        .impact: *id005
        .totals: *id006
        .yours: &id009
        - object
        - .consumers: [array]
          .datasets:
          - array
          - '[]':
            - object
            - .id: [string, = af574ad1-4440-0448-9724-3bf771533cc0]
              .namespace: [string, '= postgres://warehouse:5432']
              .name: [string, = orders]
              .state: [string, = not_refreshed]
          .totals:
          - object
          - .consumers: [number, = 0]
            .datasets: [number, = 1]
incident 1 resolved, to finance:
  headers: [webhook-id, webhook-timestamp, webhook-signature, content-type application/json]
  body:
  - object
  - .type: [string, = incident.resolved]
    .timestamp: [string, '= 2026-03-02T10:20:00Z']
    .data:
    - object
    - .team: [string, = finance]
      .role: [string, = affected]
      .reason: [string]
      .occasion: [string, = resolved]
      .incident:
      - object
      - .id: [string, = 1]
        .url: [string, '= https://downriver.example.com/incidents/1']
        .state: [string, = resolved]
        .severity: [string, = critical]
        .environment: [string, = production]
        .title: [string]
        .opened_at: [string, '= 2026-03-02T10:10:00Z']
        .acknowledged_at: [string, '= 2026-03-02T10:11:00Z']
        .resolved_at: [string, '= 2026-03-02T10:20:00Z']
        .resolution: [string, = mended]
        .assignee: [string, = bob]
        .assignee_id: ['null']
        .owners: *id002
        .owners_reason: [string]
        .absorbed: [array]
        .root_cause: *id003
        .findings: &id008
        - array
        - '[]':
          - object
          - .segment: ['null']
            .segment_sql: ['null']
            .trend: ['null']
            .id: [string]
            .kind: [string, = run_failed]
            .level: [string, = failing]
            .dataset: ['null']
            .column: ['null']
            .job: *id001
            .metric: ['null']
            .observed: ['null']
            .expected: ['null']
            .message: [string]
            .since: [string, '= 2026-03-02T10:10:00Z']
            .resolved_at: [string, '= 2026-03-02T10:20:00Z']
            .resolution: [string, = mended]
            .incident_id: [string, = 1]
        .impact: *id005
        .totals: *id006
        .yours: *id007
incident 1 resolved, to ingest:
  headers: [webhook-id, webhook-timestamp, webhook-signature, content-type application/json]
  body:
  - object
  - .type: [string, = incident.resolved]
    .timestamp: [string, '= 2026-03-02T10:20:00Z']
    .data:
    - object
    - .team: [string, = ingest]
      .role: [string, = cause]
      .reason: [string]
      .occasion: [string, = resolved]
      .incident:
      - object
      - .id: [string, = 1]
        .url: [string, '= https://downriver.example.com/incidents/1']
        .state: [string, = resolved]
        .severity: [string, = critical]
        .environment: [string, = production]
        .title: [string]
        .opened_at: [string, '= 2026-03-02T10:10:00Z']
        .acknowledged_at: [string, '= 2026-03-02T10:11:00Z']
        .resolved_at: [string, '= 2026-03-02T10:20:00Z']
        .resolution: [string, = mended]
        .assignee: [string, = bob]
        .assignee_id: ['null']
        .owners: *id002
        .owners_reason: [string]
        .absorbed: [array]
        .root_cause: *id003
        .findings: *id008
        .impact: *id005
        .totals: *id006
        .yours: *id009
incident 2 opened, to finance:
  headers: [webhook-id, webhook-timestamp, webhook-signature, content-type application/json]
  body:
  - object
  - .type: [string, = incident.opened]
    .timestamp: [string, '= 2026-03-02T13:20:00Z']
    .data:
    - object
    - .team: [string, = finance]
      .role: [string, = affected]
      .reason: [string]
      .occasion: [string, = opened]
      .incident:
      - object
      - .id: [string, = 2]
        .url: [string, '= https://downriver.example.com/incidents/2']
        .state: [string, = open]
        .severity: [string, = critical]
        .environment: [string, = production]
        .title: [string]
        .opened_at: [string, '= 2026-03-02T13:20:00Z']
        .acknowledged_at: ['null']
        .resolved_at: ['null']
        .resolution: ['null']
        .assignee: ['null']
        .assignee_id: ['null']
        .owners: *id002
        .owners_reason: [string]
        .absorbed: [array]
        .root_cause: &id018
        - object
        - .segment: ['null']
          .segment_sql: ['null']
          .trend: ['null']
          .kind: [string, = schema_change]
          .dataset: *id010
          .column: [string, = amount]
          .job: ['null']
          .since: [string, '= 2026-03-02T13:20:00Z']
          .message: [string]
          .diff: [string]
          .evidence: *id011
          .runners_up:
          - array
          - '[]':
            - object
            - .segment: ['null']
              .segment_sql: ['null']
              .trend: ['null']
              .kind: [string, = code_change, = unmeasured]
              .dataset:
              - 'null'
              - object
              - .id: [string, = 0187e15a-b4fb-e174-78bd-3f7af17c3897]
                .namespace: [string, '= postgres://warehouse:5432']
                .name: [string, = raw]
              .column: ['null']
              .job:
              - object
              - 'null'
              - .id: [string, = 971ffa70-b02a-1ad3-c278-aa496c0b2692]
                .namespace: [string, = jobs]
                .name: [string, = load]
              .since: [string, '= 2026-03-02T13:20:00Z']
              .message: [string]
              .diff: [string, 'null']
          .shared: ['null']
        .findings: &id019
        - array
        - '[]':
          - object
          - .segment: ['null']
            .segment_sql: ['null']
            .trend: ['null']
            .id: [string]
            .kind: [string, = schema_change]
            .level: [string, = failing]
            .dataset: *id010
            .column: [string, = amount]
            .job: ['null']
            .metric: ['null']
            .observed: ['null']
            .expected: ['null']
            .message: [string]
            .since: [string, '= 2026-03-02T13:20:00Z']
            .resolved_at: ['null']
            .resolution: ['null']
            .incident_id: [string, = 2]
        .impact: &id020
        - object
        - .datasets:
          - array
          - '[]':
            - object
            - .id: [string, = 39dc9342-2f54-9036-fdbb-9e5db778b9e5]
              .namespace: [string, '= postgres://warehouse:5432']
              .name: [string, = revenue]
              .depth: [number, = 1]
              .via: [string, = af574ad1-4440-0448-9724-3bf771533cc0]
              .via_job: [string, = 2ccb8f40-5634-0e28-171a-3f24d1f9efe3]
              .origins:
              - array
              - '[]': [string, = event]
              .held_up: [boolean, = false]
              .columns:
              - array
              - '[]': [string, = total]
              .column_links:
              - array
              - '[]':
                - object
                - .via: [string, = af574ad1-4440-0448-9724-3bf771533cc0]
                  .input_column: [string, = amount]
                  .output_column: [string, = total]
                  .type: [string, = DIRECT]
                  .subtype: ['null']
                  .origin: [string, = event]
                  .guess: [boolean, = false]
              .owners: *id012
              .health: [string, = ok]
              .usage: ['null']
              .state: [string, = at_risk]
          .jobs: *id013
          .consumers: *id014
          .owners: *id012
          .truncated: [boolean, = false]
          .goes_deeper: [boolean, = false]
          .slas: *id015
        .totals: &id021
        - object
        - .datasets: [number, = 1]
          .jobs: [number, = 1]
          .consumers: [number, = 1]
          .slas: [number, = 1]
          .findings: [number, = 1]
        .yours:
        - object
        - .consumers: *id016
          .datasets:
          - array
          - '[]':
            - object
            - .id: [string, = 39dc9342-2f54-9036-fdbb-9e5db778b9e5]
              .namespace: [string, '= postgres://warehouse:5432']
              .name: [string, = revenue]
              .state: [string, = at_risk]
          .totals: *id017
incident 2 opened, to ingest:
  headers: [webhook-id, webhook-timestamp, webhook-signature, content-type application/json]
  body:
  - object
  - .type: [string, = incident.opened]
    .timestamp: [string, '= 2026-03-02T13:20:00Z']
    .data:
    - object
    - .team: [string, = ingest]
      .role: [string, = cause]
      .reason: [string]
      .occasion: [string, = opened]
      .incident:
      - object
      - .id: [string, = 2]
        .url: [string, '= https://downriver.example.com/incidents/2']
        .state: [string, = open]
        .severity: [string, = critical]
        .environment: [string, = production]
        .title: [string]
        .opened_at: [string, '= 2026-03-02T13:20:00Z']
        .acknowledged_at: ['null']
        .resolved_at: ['null']
        .resolution: ['null']
        .assignee: ['null']
        .assignee_id: ['null']
        .owners: *id002
        .owners_reason: [string]
        .absorbed: [array]
        .root_cause: *id018
        .findings: *id019
        .impact: *id020
        .totals: *id021
        .yours:
        - object
        - .consumers: [array]
          .datasets: [array]
          .totals:
          - object
          - .consumers: [number, = 0]
            .datasets: [number, = 0]
