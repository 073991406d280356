import { useQuery } from "@tanstack/react-query";
import { commands } from "../bindings";

/** What the model is for, which decides its scores. */
export function TaskPicker({ task, onChange }: { task: string | null; onChange(task: string | null): void }) {
  const tasks = useQuery({ queryKey: ["tasks"], queryFn: commands.tasks }).data ?? [];
  return (
    <label className="tick">
      <span className="quiet">Task</span>
      <select aria-label="Task" value={task ?? ""} onChange={({ target }) => onChange(target.value || null)}>
        <option value="">Automatic</option>
        {tasks.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
}
