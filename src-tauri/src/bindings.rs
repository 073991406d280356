//! The typed commands and events, from which `ui/src/bindings.ts` is generated.

use tauri_specta::{Builder, ErrorHandlingMode, collect_commands, collect_events};

use crate::{
    batches, catalogue, cluster, commands, comparing,
    desktop::{closing, installation, instance, menu},
    events, files, logs, machine, optimizing, recipes, saving, serving, steering, trying,
};

pub fn builder() -> Builder<tauri::Wry> {
    Builder::new()
        .commands(collect_commands![
            batches::batch,
            batches::batch_ids,
            batches::inspect_batch,
            batches::open_batch,
            batches::queue_batches,
            batches::review_batches,
            batches::save_batch,
            batches::sweep,
            batches::time_of_batch,
            batches::time_of_job,
            cluster::cluster_in_use,
            cluster::cluster_script,
            cluster::cluster_workers,
            cluster::host,
            cluster::hosting,
            cluster::stop_hosting,
            closing::answer_closing,
            commands::overview,
            commands::list,
            commands::job,
            commands::report,
            commands::review,
            commands::source_of,
            commands::review_metric,
            commands::trust_metric,
            commands::limited_scores,
            commands::read_data,
            commands::tasks,
            commands::submit,
            commands::recipe_text,
            commands::save_settings,
            commands::examples,
            commands::unpack_example,
            comparing::compare,
            comparing::export_comparison,
            comparing::measure_together,
            comparing::measuring_providers,
            files::choose_files,
            files::export_draft,
            files::show_in_folder,
            files::save_log,
            optimizing::capacity,
            optimizing::capacity_jobs,
            optimizing::export_capacity,
            optimizing::measure_capacity,
            optimizing::optimize,
            optimizing::review_candidate,
            optimizing::preview,
            optimizing::search_again,
            optimizing::with_columns_of,
            comparing::usual_question,
            commands::job_groups,
            commands::window_drafts,
            commands::keep_window_drafts,
            optimizing::repair,
            installation::about,
            installation::choose_data_folder,
            installation::first_download,
            instance::take_handed_files,
            logs::read_log,
            menu::choose_from_menu,
            menu::menu_entries,
            machine::disk_use,
            machine::clean,
            machine::diagnose,
            machine::hardware,
            machine::set_up_provider,
            machine::prove,
            machine::repair_environment,
            machine::remove_environment,
            machine::cancel_operation,
            machine::save_token,
            machine::usage,
            recipes::recipe_choices,
            recipes::survey,
            recipes::start_draft,
            recipes::inspect_draft,
            recipes::edit_draft,
            recipes::prepare_texts,
            recipes::review_draft,
            recipes::import_recipes,
            recipes::library,
            catalogue::catalogue_source,
            catalogue::update_catalogue,
            catalogue::search_catalogue,
            catalogue::check_catalogue,
            catalogue::catalogue_for,
            catalogue::copy_catalogue_entry,
            recipes::open_entry,
            recipes::save_draft,
            recipes::duplicate_draft,
            recipes::remove_entry,
            saving::save_model,
            serving::start_server,
            serving::server_state,
            serving::stop_server,
            trying::load_models,
            trying::try_input,
            trying::disagreements,
            trying::export_disagreements,
            trying::unload_models,
            steering::start_queue,
            steering::halt_queue,
            steering::stop_queue,
            steering::cancel,
            steering::review_retry,
            steering::retry,
            steering::rerun_of,
            steering::reorder,
            steering::rename,
            steering::pin,
            steering::limit_time,
            steering::delete_jobs,
        ])
        .events(collect_events![
            closing::Closing,
            events::Changed,
            events::LogsGrew,
            events::Trouble,
            instance::Handed,
            machine::OperationProgress,
            menu::Chosen
        ])
        .error_handling(ErrorHandlingMode::Throw)
        // Ids, sizes and times in milliseconds all stay far below 2^53.
        .dangerously_cast_bigints_to_number()
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    #[test]
    fn the_committed_bindings_are_current() {
        let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../ui/src/bindings.ts");
        let fresh = tempfile::tempdir().unwrap();
        let fresh = fresh.path().join("bindings.ts");
        super::builder().export(specta_typescript::Typescript::default(), &fresh).unwrap();
        if std::env::var_os("UPDATE_BINDINGS").is_some() {
            fs::copy(&fresh, &committed).unwrap();
        }
        let same = fs::read(&fresh).unwrap() == fs::read(&committed).unwrap();
        assert!(same, "ui/src/bindings.ts is stale. Run: UPDATE_BINDINGS=1 cargo test --workspace bindings");
    }
}
