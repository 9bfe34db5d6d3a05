groups:
  - name: sunbook
    rules:
      - alert: SunbookNodeDown
        expr: up{job="sunbook"} == 0
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.node }} does not answer.", runbook: "docs/operating.md#when-something-breaks" }
      - alert: SunbookNodeNotReady
        expr: sunbook_ready == 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.node }} is behind, or cannot vote.", runbook: "docs/operating.md#watching" }
      - alert: SunbookFinalityStalled
        expr: min(sunbook_stalled_ms) > 5000 or max(up{job="sunbook"}) == 0
        labels: { severity: critical }
        annotations: { summary: "Nothing becomes final.", runbook: "docs/operating.md#when-something-breaks" }
      - alert: SunbookGroupStalled
        expr: min by (group) (sunbook_group_stalled_ms) > 5000
        labels: { severity: critical }
        annotations: { summary: "Group {{ $labels.group }} has no sequencer.", runbook: "docs/groups.md" }
      - alert: SunbookFinalitySlow
        expr: histogram_quantile(0.99, rate(sunbook_finality_latency_seconds_bucket[5m])) > 0.5 and sunbook_voting == 1
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Finality takes over half a second at {{ $labels.node }}.", runbook: "docs/tuning.md" }
      - alert: SunbookCheckpointsStopped
        expr: changes(sunbook_certified_height[5m]) == 0
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "No quorum signs the state of {{ $labels.node }}.", runbook: "docs/operating.md#watching" }
      - alert: SunbookReplayBehind
        expr: sunbook_backlog_bytes > 16e6
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.node }} replays too slowly.", runbook: "docs/tuning.md" }
      - alert: SunbookFrequentFailovers
        expr: quantile(0.5, increase(sunbook_failovers_total[15m])) > 3
        labels: { severity: warning }
        annotations: { summary: "The sequencer keeps being replaced.", runbook: "docs/replication.md" }
      - alert: SunbookHandoffHeld
        expr: max(sunbook_handoff_held and sunbook_ready == 1) == 1
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "The book has not moved. Trading goes on.", runbook: "docs/runbook.md#a-hold" }
      - alert: SunbookBookHalted
        expr: max(sunbook_window_ms) > 1500
        for: 10s
        labels: { severity: critical }
        annotations: { summary: "An epoch has not opened. Nothing trades.", runbook: "docs/runbook.md#a-halt" }
      - alert: SunbookStateDiffers
        expr: max by (peer) (sunbook_peer_root_differs) == 1
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.peer }} and another node have signed different states.", runbook: "docs/operating.md#when-something-breaks" }
      - alert: SunbookPeerAccused
        expr: max by (peer) (sunbook_peer_accused) == 1
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.peer }} has signed contradictions.", runbook: "docs/deploy.md#rotating-keys" }
      - alert: SunbookCommitConflict
        expr: max(sumeragi_commit_conflict_total) > 0
        labels: { severity: critical }
        annotations: { summary: "Two blocks are certified for one height.", runbook: "docs/sumeragi.md#a-block" }
      - alert: SunbookEvidenceRecorded
        expr: max(increase(sumeragi_evidence_records_total[1h])) > 0
        labels: { severity: warning }
        annotations: { summary: "The log has new evidence against a voter.", runbook: "docs/sumeragi.md#evidence" }
      - alert: SunbookMembershipMismatch
        expr: max by (peer) (sumeragi_membership_mismatch_active) == 1
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.peer }} names other voters, or another seed.", runbook: "docs/sumeragi.md#parameters" }
      - alert: SunbookOperatorJailed
        expr: max(sunbook_chain_jailed) > 0
        labels: { severity: warning }
        annotations: { summary: "An operator of the chain is jailed.", runbook: "docs/chain.md" }
      - alert: SunbookOperatorUnbonded
        expr: min(sunbook_chain_unbonded) > 0
        for: 1h
        labels: { severity: warning }
        annotations: { summary: "An operator has less than its bond to lose.", runbook: "docs/operating.md#a-chain" }
      - alert: SunbookAnchorOld
        expr: min(sunbook_chain_anchor_age_seconds and sunbook_ready == 1) > 6 * 3600
        labels: { severity: critical }
        annotations: { summary: "Posts are not maturing on Ethereum. After 14 days the bridge can go into escape.", runbook: "docs/bridge.md#running-it" }
