"""What RuleNet is compared with: two plain networks, a greedy rule learner and a decision tree."""
