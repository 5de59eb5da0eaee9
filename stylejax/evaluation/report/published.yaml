# Figures from the two papers, by the protocol that matches them. TABLE.TEST goes before TABLE.
latent:
  results-styled:
    source: Zhu et al. 2021, Table 3 (full size, DailyDialog and Holmes)
    columns: [style_intensity/bert, dist_1, dist_2, bleu_3, bleu_4, mean]
    rows:
      S2S: [6.32, 0.035, 0.227, 0.70, 0.20, 0.10]
      S2S+LM: [32.79, 0.015, 0.086, 0.55, 0.08, 0.13]
      StyleFusion: [10.58, 0.043, 0.280, 0.82, 0.22, 0.14]
      Disentangled latent, 0.25: [11.91, 0.041, 0.275, 0.79, 0.23, 0.16]
      Disentangled latent, 0.5: [20.67, 0.040, 0.275, 0.64, 0.17, 0.19]
      Disentangled latent, 0.75: [34.85, 0.038, 0.285, 0.47, 0.10, 0.16]
  ablations:
    source: Zhu et al. 2021, Table 5 (full size, DailyDialog and Holmes)
    columns: [style_intensity/bert, bleu_3, bleu_4, mean]
    rows:
      Full model: [11.71, 0.67, 0.17, 0.14]
      No disentangling: [7.52, 0.68, 0.17, 0.11]
      No fusion loss: [6.46, 0.59, 0.15, 0.09]
      No smoothness loss: [6.02, 0.63, 0.17, 0.09]
  cost:
    source: Zhu et al. 2021, Table 2 (full size, on a TITAN X)
    columns: [parameters (millions), seconds per step]
    rows:
      S2S: [63, 4.55]
      StyleFusion: [75, 4.60]
      Disentangled latent: [75, 4.60]
  probes:
    source: Zhu et al. 2021, Table 6 (full size, DailyDialog and Holmes)
    columns: [whole latent, style part, change (%)]
    rows:
      StyleFusion: [0.83, 0.72, -13.02]
      Disentangled latent: [0.88, 0.86, -1.71]
mpdl:
  results-styled:
    source: Li et al. 2021, Table 2 (full size, SDGC, Shakespearean)
    columns: &columns [bleu_1, bleu_2, distinct, style_accuracy/bert, style_accuracy/svm]
    rows:
      MTask: [5.64, 0.15, 30.2, 18.4, 20.7]
      StyleFusion: [6.76, 0.21, 41.6, 20.1, 16.0]
      S2S+BT: [9.68, 0.38, 37.4, 84.7, 73.0]
      SRJT: [12.2, 0.89, 43.1, 65.0, 53.4]
      MPDL: [13.9, 1.43, 53.2, 64.3, 54.1]
      Human: [null, null, 81.2, 92.9, 66.0]
  results-plain:
    source: Li et al. 2021, Table 2 (full size, SDGC, modern)
    columns: *columns
    rows:
      S2S: [9.33, 0.90, 43.2, 93.1, 94.3]
      StyleFusion: [5.71, 0.12, 45.7, 91.5, 93.9]
      SRJT: [8.90, 0.63, 40.5, 96.9, 95.4]
      MPDL: [10.4, 1.19, 46.7, 97.8, 96.7]
      Human: [null, null, 79.9, 92.9, 92.0]
  results-styled.tcfc:
    source: Li et al. 2021, Table 1 (full size, TCFC, formal)
    columns: *columns
    rows:
      MTask: [6.35, 0.50, 29.3, 37.3, 50.1]
      SLM: [12.6, 0.99, 42.5, 85.6, 87.2]
      StyleFusion: [5.51, 0.28, 61.0, 21.9, 39.0]
      S2S+BT: [12.1, 1.25, 42.0, 86.3, 86.8]
      SRJT: [15.1, 1.71, 43.4, 97.3, 96.1]
      MPDL: [16.5, 2.07, 51.3, 98.6, 97.1]
      Human: [null, null, 62.7, 89.6, 85.8]
  results-plain.tcfc:
    source: Li et al. 2021, Table 1 (full size, TCFC, informal)
    columns: *columns
    rows:
      S2S: [6.92, 0.61, 54.8, 70.1, 60.9]
      StyleFusion: [4.61, 0.22, 62.8, 70.3, 61.1]
      SRJT: [6.96, 0.67, 49.4, 69.4, 59.2]
      MPDL: [7.12, 0.69, 49.5, 70.3, 60.7]
      Human: [null, null, 72.6, 72.0, 72.1]
  ablations:
    source: Li et al. 2021, Table 3 (full size, TCFC)
    columns: *columns
    rows:
      MPDL: [12.0, 1.38, 50.1, 84.4, 79.2]
      No discriminators: [10.9, 1.33, 52.8, 83.1, 79.4]
      No multi-pass: [9.89, 0.89, 45.1, 82.3, 75.4]
      No pretraining: [10.3, 0.87, 33.6, 84.0, 79.7]
