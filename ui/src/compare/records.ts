export type {
  Axes_Serialize as Axes,
  Budgets_Serialize as Budgets,
  Comparison_Serialize as Comparison,
  ExportFormat,
  Goal,
  Picks,
  Question_Serialize as Question,
  Shown_Serialize as Shown,
  Timing_Serialize as Timing,
  Together_Deserialize as Together,
} from "../bindings";
