export type {
  Axes_Serialize as Axes,
  Budgets_Serialize as Budgets,
  Comparison_Serialize as Comparison,
  ExportFormat,
  Goal,
  MeasureRequest_Deserialize as MeasureRequest,
  Picks,
  Question_Serialize as Question,
  Shown_Serialize as Shown,
  Timing_Serialize as Timing,
} from "../bindings";
